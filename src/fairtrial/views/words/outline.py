"""What any kind of result says, in the order that every view follows."""

from collections.abc import Iterable, Iterator

from fairtrial.analysis.followups.settling import claims_on_pairs
from fairtrial.core.results.audit import AuditRecord, SplitRecord
from fairtrial.core.results.blind import BlindRecord
from fairtrial.core.results.curve import CurveRecord, SweepRecord
from fairtrial.core.results.judged import ArenaRecord, CompareRecord, Fitted, RaceRecord, RankRecord, RunRecord
from fairtrial.core.results.power import PowerRecord
from fairtrial.core.results.record import ComparingRecord, JudgedRecord, Record
from fairtrial.core.results.synth import SynthRecord
from fairtrial.core.wording import direction_note
from fairtrial.views.words import audit_text, curve_text, followup_text, preference_text, sequential_text
from fairtrial.views.words.answer import answer, yardstick
from fairtrial.views.words.cautions import cautions, other_warnings
from fairtrial.views.words.cost_text import cheapest_words
from fairtrial.views.words.experiment_text import ablation_answer, ablations, weakest_parts
from fairtrial.views.words.number_format import joined
from fairtrial.views.words.open_questions import open_questions
from fairtrial.views.words.verdict_sentences import claim_sentence, pair_sentence


def sentences(record: Record) -> list[str]:
    if not isinstance(record, JudgedRecord):
        return list(_answer(record))
    return [*_claims(record), *_answer(record), *_assumed(record), *audit_text.ledger_words(record)]


def remarks(record: Record) -> list[str]:
    """What follows the main table."""
    found = open_questions(record) if isinstance(record, ComparingRecord) else []
    if isinstance(record, ArenaRecord):
        found += preference_text.arena_remarks(record)
    if isinstance(record, CompareRecord):
        found += [*preference_text.judge_remarks(record), *sequential_text.order_words(record)]
    if isinstance(record, RaceRecord):
        found = [*sequential_text.race_remarks(record), *found]
    if isinstance(record, CurveRecord):
        found += curve_text.curve_remarks(record)
    return [*found, *followup_text.floor_words(record)] if isinstance(record, Fitted) else found


def _claims(record: JudgedRecord) -> Iterator[str]:
    """With each claimed pair that the table does not show."""
    yield from map(claim_sentence, record.claims)
    if isinstance(record, ComparingRecord):
        shown = yardstick(record.primary, record.baseline)
        hidden = (pair for _, pair in claims_on_pairs(record) if shown not in (pair.a, pair.b))
        yield from dict.fromkeys(pair_sentence(pair, record.primary, record) for pair in hidden)


def _assumed(record: JudgedRecord) -> list[str]:
    """The metrics' notes on what was assumed, in one paragraph. A reader of the answer alone must not miss them."""
    notes = list(dict.fromkeys(metric.note for metric in record.metrics if metric.note))
    # A log has many metrics such as accuracy, whose names show that they are gains. They share one sentence.
    gains = {metric.note: metric.name for metric in record.metrics if metric.note == direction_note(metric.name, True)}
    if len(gains) > 1:
        notes = [note for note in notes if note not in gains]
        notes.append(direction_note(joined(list(gains.values())), True))
    return [" ".join(notes)] if notes else []


def unmet_claims(record: JudgedRecord) -> list[str]:
    """Each claim that is not established, then the verdicts and warnings that bear on it. Nothing if all are."""
    unmet = [claim_sentence(claim) for claim in record.claims if not claim.established]
    if not unmet:
        return []
    pairs = [pair_sentence(pair, record.metrics[0], record) for _, pair in claims_on_pairs(record, established=False)]
    questions = open_questions(record) if isinstance(record, ComparingRecord) else []
    return [*unmet, *pairs, *questions, *_assumed(record), *cautions(record), *other_warnings(record)]


def _answer(record: Record) -> Iterable[str]:
    match record:
        case RunRecord():
            return [*([ablation_answer(record)] if ablations(record) else answer(record)), *weakest_parts(record)]
        case CompareRecord():
            more = [*cheapest_words(record), *preference_text.judge_answer(record)]
            return [*answer(record), *more, *sequential_text.decision_words(record)]
        case RaceRecord():
            return sequential_text.race_answer(record)
        case RankRecord() | ArenaRecord():
            return answer(record)
        case CurveRecord():
            return curve_text.curve_answer(record)
        case SweepRecord():
            return followup_text.sweep_answer(record)
        case PowerRecord():
            return followup_text.power_answer(record)
        case SynthRecord():
            return followup_text.synth_answer(record)
        case SplitRecord():
            return audit_text.split_answer(record)
        case AuditRecord():
            return audit_text.audit_answer(record)
        case BlindRecord():
            return audit_text.blind_answer(record)
