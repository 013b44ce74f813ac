// The items of `--changes`. Users' text reaches the page only through textContent.
(() => {
  "use strict";

  const PAGE = 20;
  const EXCERPT = 120;
  const NAME = 80;
  // Aligning two outputs takes a cell for each pair of their words.
  const MOST_CELLS = 9e6;
  // Characters that show as nothing, or that turn round the text after them.
  const UNSEEN = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]/gu;

  const part = (name) => document.getElementById(`changes-${name}`);
  const data = JSON.parse(part("data").textContent);
  const places = data.ids.map((_, at) => at);
  const sideWords = data.directed
    ? { better: "better", worse: "worse", same: "same" }
    : { better: "higher", worse: "lower", same: "same" };

  // ---- Changes. These follow analysis/followups/changed_items.py, and a test holds the two together.

  function compared(a, b) {
    const values = (system) => (system.parts.length ? system.parts : system.scores).map((value) => value ?? NaN);
    const [first, second] = [values(a), values(b)];
    const changes = places.map((at) => {
      const gap = first[at] - second[at];
      return Math.abs(gap) > data.noise * Math.max(Math.abs(first[at]), Math.abs(second[at])) ? gap : 0;
    });
    const gains = changes.map((change, at) => change * data.signs[at]);
    const within = changes.map((change, at) => {
      if (change === 0 || !a.errors.length) return false;
      const gap = (a.means[at] ?? NaN) - (b.means[at] ?? NaN);
      return Math.abs(gap) < data.within * Math.hypot(a.errors[at] ?? NaN, b.errors[at] ?? NaN);
    });
    const isScored = (at) => !Number.isNaN(first[at] - second[at]);
    return { a, b, changes, gains, within, isScored, sides: gains.map(sideOf), bySize: bySize(gains, within) };
  }

  function sideOf(gain) {
    if (gain === 0) return "same";
    return gain > 0 ? "better" : "worse";
  }

  // From the largest change, with those within the variation after the others. Equal ones take turns by benchmark.
  function bySize(gains, within) {
    const owners = data.fields.find((field) => field.name === "benchmark")?.codes;
    const sizes = gains.map((gain) => Math.round(Math.abs(gain) * 1e12));
    const seen = new Map();
    const turns = gains.map((gain, at) => {
      // The reciprocal keeps the sign of a zero, as NumPy does.
      const kind = `${owners?.[at]} ${1 / gain < 0} ${sizes[at]}`;
      seen.set(kind, (seen.get(kind) ?? 0) + 1);
      return seen.get(kind);
    });
    return [...places].sort(
      (i, j) =>
        (gains[i] === 0) - (gains[j] === 0) || within[i] - within[j] || sizes[j] - sizes[i] || turns[i] - turns[j],
    );
  }

  function ordered(sort) {
    if (sort === "place") return places;
    if (sort === "size") return pair.bySize;
    const only = (side) => pair.bySize.filter((at) => pair.sides[at] === side);
    return [...only(sort), ...only("same"), ...only(sort === "worse" ? "better" : "worse").reverse()];
  }

  // ---- The words in which two outputs differ.

  // The browser's dictionaries find the words of Chinese, Japanese and Thai. Without them, each letter counts as one.
  const segmenter = Intl.Segmenter && new Intl.Segmenter(undefined, { granularity: "word" });
  const PIECE = /(?:(?![\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmr}\p{sc=Mymr}])[\p{L}\p{N}]\p{M}*)+|[^]\p{M}*/gu;

  function wordsOf(text) {
    const pieces = segmenter
      ? Array.from(segmenter.segment(text), ({ segment, index }) => [segment, index])
      : Array.from(text.matchAll(PIECE), (match) => [match[0], match.index]);
    return pieces.filter(([word]) => word.trim()).map(([word, start]) => ({ word, start, differs: false }));
  }

  // Sets `differs` on the words of both, and returns whether their order was taken into account.
  function markDiffering(first, second) {
    const shorter = Math.min(first.length, second.length);
    let [head, tail] = [0, 0];
    while (head < shorter && first[head].word === second[head].word) head++;
    while (head + tail < shorter && first.at(-1 - tail).word === second.at(-1 - tail).word) tail++;
    const [left, right] = [first, second].map((words) => words.slice(head, words.length - tail));
    if (left.length * right.length <= MOST_CELLS) {
      markUnaligned(left, right);
      return true;
    }
    markSurplus(left, right);
    markSurplus(right, left);
    return false;
  }

  // What is outside a longest common subsequence.
  function markUnaligned(left, right) {
    const codes = new Map([...left, ...right].map(({ word }, at) => [word, at]));
    const [x, y] = [left, right].map((words) => Int32Array.from(words, ({ word }) => codes.get(word)));
    const width = y.length + 1;
    const common = new Uint16Array((x.length + 1) * width);
    for (let i = x.length - 1; i >= 0; i--) {
      for (let j = y.length - 1; j >= 0; j--) {
        const cell = i * width + j;
        common[cell] = x[i] === y[j] ? common[cell + width + 1] + 1 : Math.max(common[cell + width], common[cell + 1]);
      }
    }
    for (const word of [...left, ...right]) word.differs = true;
    for (let i = 0, j = 0; i < x.length && j < y.length; ) {
      if (x[i] === y[j]) left[i++].differs = right[j++].differs = false;
      else if (common[(i + 1) * width + j] >= common[i * width + j + 1]) i++;
      else j++;
    }
  }

  function markSurplus(words, others) {
    const unused = new Map();
    for (const { word } of others) unused.set(word, (unused.get(word) ?? 0) + 1);
    for (const found of words) {
      found.differs = !unused.get(found.word);
      if (!found.differs) unused.set(found.word, unused.get(found.word) - 1);
    }
  }

  // ---- Text and numbers.

  const visible = (text) => text.replace(UNSEEN, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const count = (value) => value.toLocaleString("en");

  function element(tag, className = "", text = "") {
    const made = document.createElement(tag);
    if (className) made.className = className;
    made.textContent = visible(text);
    return made;
  }

  function holding(made, ...children) {
    made.append(...children);
    return made;
  }

  function textBlock(text) {
    return Object.assign(element("div", "text", text), { dir: "auto" });
  }

  // The start of a text or, where the search finds something further on, that place.
  function excerpt(text = "", length = EXCERPT, search = null) {
    if (text.length <= length) return text;
    const found = search?.exec(text);
    const start = found && found.index + found[0].length > length ? Math.max(0, found.index - length / 4) : 0;
    // No cut falls between the two halves of a character.
    const whole = (at) => (text.codePointAt(at - 1) > 0xffff ? at + 1 : at);
    const end = whole(start + length);
    return (start ? "…" : "") + text.slice(whole(start), end) + (end < text.length ? "…" : "");
  }

  // In significant digits, since an item's part in a corpus metric can be a millionth.
  function number(value, digits) {
    if (value === null) return "n/a";
    const size = Math.abs(value);
    if (size >= 999.5 && size < 1e12) return count(Math.round(value));
    const rounded = Number(value.toPrecision(digits));
    return size && (size < 1e-4 || size >= 1e12) ? rounded.toExponential() : String(rounded);
  }

  const nameOf = (system) => excerpt(system.name, NAME);
  const idOf = (at) => excerpt(data.ids[at], NAME) || "(no id)";
  const sliceName = (field, label) => `${excerpt(field.name, NAME)}: ${label || "(none)"}`;

  function changeOf(at) {
    const [change, side] = [pair.changes[at], pair.sides[at]];
    if (!pair.isScored(at)) return [element("span", "same", "no score, counted as same")];
    const amount = change ? `${change > 0 ? "+" : ""}${number(change, 3)} ` : "";
    const said = element("span", side, amount + sideWords[side]);
    return pair.within[at] ? [said, " ", element("span", "within", "within variation")] : [said];
  }

  const scoreOf = (system, at) => element("span", "score", `score ${number(system.scores[at], 4)}`);

  // ---- The list.

  const body = part("table").tBodies[0];
  const hasReferences = part("table").querySelector(".reference") !== null;
  const shownToDiffer = Object.assign(element("optgroup"), { label: "Shown to differ" });
  let pair;
  let search = null;
  let listed = [];
  let page = 0;

  function option(text, value) {
    return Object.assign(element("option", "", text), { value });
  }

  function fillControls() {
    for (const side of ["a", "b"]) {
      data.systems.forEach((system, at) => part(side).append(option(nameOf(system), at)));
      part(side).value = data[side];
    }
    for (const { field, code, label } of data.slices) {
      shownToDiffer.append(option(`${sliceName(data.fields[field], label)} (shown to differ)`, `${field} ${code}`));
    }
    const { compare } = new Intl.Collator("en", { numeric: true });
    data.fields.forEach((field, at) => {
      const group = Object.assign(element("optgroup"), { label: visible(excerpt(field.name, NAME)) });
      const codes = [...field.labels.keys()].sort((i, j) => compare(field.labels[i], field.labels[j]));
      for (const code of codes) group.append(option(sliceName(field, field.labels[code]), `${at} ${code}`));
      part("slice").append(group);
    });
    part("slice").parentElement.hidden = !data.fields.length;
  }

  function pickPair(moved) {
    // Picking the system that the other side has swaps the two.
    if (moved && part("a").value === part("b").value) {
      part(moved === "a" ? "b" : "a").value = data.systems.indexOf(pair[moved]);
    }
    const picked = [Number(part("a").value), Number(part("b").value)];
    pair = compared(...picked.map((at) => data.systems[at]));
    for (const side of ["a", "b"]) {
      part("table").querySelector(`.name-${side}`).textContent = visible(nameOf(pair[side]));
    }
    // Slices were searched for one pair alone.
    const slice = part("slice");
    const chosen = slice.value;
    if (data.slices.length && picked.includes(data.a) && picked.includes(data.b)) slice.options[0].after(shownToDiffer);
    else shownToDiffer.remove();
    slice.value = chosen;
    if (slice.selectedIndex < 0) slice.value = "";
    filter();
  }

  function filter() {
    const query = part("search").value.trim();
    const pattern = query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+");
    search = query ? new RegExp(pattern, "iu") : null;
    const texts = [data.ids, data.inputs, data.references, pair.a.outputs, pair.b.outputs].filter((own) => own.length);
    const [field, code] = part("slice").value.split(" ").map(Number);
    const codes = part("slice").value ? data.fields[field].codes : null;
    const matching = ordered(part("sort").value).filter(
      (at) => (!codes || codes[at] === code) && (!search || texts.some((column) => search.test(column[at]))),
    );

    const counts = { all: matching.length, better: 0, worse: 0, same: 0 };
    for (const at of matching) counts[pair.sides[at]]++;
    for (const [side, value] of Object.entries(counts)) part(`count-${side}`).textContent = count(value);
    const side = part("side").querySelector(":checked").value;
    listed = side === "all" ? matching : matching.filter((at) => pair.sides[at] === side);
    showPage(0);
  }

  function showPage(wanted) {
    page = wanted;
    const start = page * PAGE;
    const shown = listed.slice(start, start + PAGE);
    body.replaceChildren(...shown.map(row));
    part("table").hidden = !listed.length;
    part("pages").hidden = listed.length <= PAGE;
    enable("previous", page > 0);
    enable("next", start + PAGE < listed.length);

    let status = listed.length === 1 ? "1 item." : `${count(listed.length)} items.`;
    if (listed.length > PAGE) status = `${count(start + 1)} to ${count(start + shown.length)} of ${status}`;
    const within = listed.filter((at) => pair.within[at]).length;
    if (within) status += ` ${count(within)} changed within the systems’ own variation.`;
    part("status").textContent = listed.length ? status : "No item matches.";
  }

  // The buttons follow a reader down the list, and the new page is to be read from its top.
  function turnPage(step) {
    showPage(page + step);
    if (part("list").getBoundingClientRect().top < 0) part("list").scrollIntoView();
  }

  function row(at) {
    const text = (column) => textBlock(excerpt(column[at], EXCERPT, search));
    const opener = Object.assign(element("button", "id", idOf(at)), { type: "button" });
    opener.setAttribute("aria-haspopup", "dialog");
    const cells = [
      holding(Object.assign(element("th"), { scope: "row" }), opener, text(data.inputs)),
      holding(element("td", "change"), ...changeOf(at)),
    ];
    if (hasReferences) {
      const content = data.references[at] ? [element("span", "whose", "Reference"), text(data.references)] : [];
      cells.push(holding(element("td"), ...content));
    }
    for (const system of [pair.a, pair.b]) {
      const name = element("bdi", "whose", nameOf(system));
      cells.push(holding(element("td"), name, " ", scoreOf(system, at), text(system.outputs)));
    }
    return holding(element("tr"), ...cells);
  }

  // A button that is truly disabled would drop the focus when a reader reaches the last page with it.
  function enable(name, enabled) {
    part(name).setAttribute("aria-disabled", !enabled);
  }

  function onPress(name, action) {
    part(name).addEventListener("click", () => {
      if (part(name).getAttribute("aria-disabled") !== "true") action();
    });
  }

  // ---- One item.

  const dialog = part("item");
  let opened = 0;

  function showItem(position) {
    opened = position;
    const at = listed[position];
    const [a, b] = [pair.a, pair.b].map((system) => element("bdi", "", nameOf(system)));
    part("item-title").textContent = visible(idOf(at));
    const place = `Item ${count(position + 1)} of ${count(listed.length)}. `;
    part("item-change").replaceChildren(place, a, " against ", b, ": ", ...changeOf(at));

    const blocks = [];
    if (data.fields.length) {
      const note = element("p", "note");
      data.fields.forEach((field, index) => {
        note.append(index ? " · " : "", element("bdi", "", sliceName(field, field.labels[field.codes[at]])));
      });
      blocks.push(note);
    }
    if (data.ids[at].length > NAME) blocks.push(element("h4", "", "Id"), textBlock(data.ids[at]));
    if (data.inputs[at]) blocks.push(element("h4", "", "Input"), textBlock(data.inputs[at]));
    if (data.references[at]) blocks.push(element("h4", "", "Reference"), textBlock(data.references[at]));
    part("item-texts").replaceChildren(...blocks, ...outputsOf(at));
    enable("item-previous", position > 0);
    enable("item-next", position + 1 < listed.length);
    dialog.scrollTop = 0;
  }

  function outputsOf(at) {
    const systems = [pair.a, pair.b];
    const texts = systems.map((system) => system.outputs[at] ?? "");
    const words = texts.map(wordsOf);
    // Against an output that is unknown, every word would differ.
    const hasBoth = texts.every(Boolean);
    const aligned = hasBoth && markDiffering(...words);
    const columns = systems.map((system, side) => {
      const title = holding(element("h4"), element("bdi", "", nameOf(system)), " ", scoreOf(system, at));
      const output = texts[side] ? withMarks(texts[side], words[side]) : element("p", "note", "No output.");
      return holding(element("div"), title, output);
    });
    const outputs = holding(element("div", "outputs"), ...columns);
    if (!hasBoth) return [outputs];

    let legend = "Underlined: the words in which the outputs differ.";
    if (texts[0] === texts[1]) legend = "The outputs shown are the same.";
    else if (!aligned) legend = "These outputs are too long to align. Underlined: words that the other has less often.";
    else if (!words.flat().some((word) => word.differs)) legend = "The outputs differ only in their spacing.";
    return [outputs, element("p", "note", legend)];
  }

  // Neighbouring words that differ share one mark.
  function withMarks(text, words) {
    const block = textBlock("");
    let done = 0;
    const add = (tag, end) => {
      if (end > done) block.append(element(tag, "", text.slice(done, end)));
      done = end;
    };
    words.forEach(({ word, start, differs }, at) => {
      if (!differs) return;
      if (!words[at - 1]?.differs) add("span", start);
      if (!words[at + 1]?.differs) add("mark", start + word.length);
    });
    add("span", text.length);
    return block;
  }

  body.addEventListener("click", ({ target }) => {
    const clicked = target.closest("tr");
    // Dragging over a row selects its text, and should open nothing.
    if (!clicked || (!target.closest("button") && !getSelection().isCollapsed)) return;
    showItem(page * PAGE + clicked.sectionRowIndex);
    dialog.showModal();
    part("item-title").focus();
  });

  // The reader may have walked on from the item that they opened, even to another page.
  function closeItem() {
    dialog.close();
    if (Math.floor(opened / PAGE) !== page) showPage(Math.floor(opened / PAGE));
    body.rows[opened % PAGE].querySelector("button").focus();
  }

  dialog.addEventListener("cancel", (event) => {
    event.preventDefault();
    closeItem();
  });
  onPress("item-close", closeItem);
  onPress("item-previous", () => showItem(opened - 1));
  onPress("item-next", () => showItem(opened + 1));
  onPress("previous", () => turnPage(-1));
  onPress("next", () => turnPage(1));
  for (const side of ["a", "b"]) part(side).addEventListener("change", () => pickPair(side));
  for (const name of ["slice", "sort", "side"]) part(name).addEventListener("change", filter);
  part("search").addEventListener("input", filter);

  fillControls();
  pickPair();
  // Last, so that a browser which fails above still shows the plain table.
  part("static").hidden = true;
  part("explorer").hidden = false;
})();
