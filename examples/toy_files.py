"""Writes small made-up inputs into the current folder, so that the guides can be followed without data."""

import datetime
import json
import random
from pathlib import Path

rng = random.Random(0)
WORDS = [
    "the",
    "a",
    "river",
    "town",
    "old",
    "bridge",
    "crosses",
    "near",
    "new",
    "road",
    "hill",
    "under",
    "market",
    "opens",
    "today",
    "slowly",
]


def write(name, lines):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("".join(f"{line}\n" for line in lines))


def garbled(sentence, share):
    return " ".join(rng.choice(WORDS) if rng.random() < share else word for word in sentence.split())


visits = ["patient,age,site,marker,relapse"]
for patient in range(80):
    age, site, risk = rng.randint(30, 80), rng.choice(["north", "south"]), rng.gauss(0, 1)
    visits += [
        f"p{patient},{age},{site},{risk + rng.gauss(0, 0.5):.2f},{'yes' if risk + rng.gauss(0, 0.5) > 0.3 else 'no'}"
        for _ in range(4)
    ]
write("visits.csv", visits)

sentences = [" ".join(rng.choices(WORDS, k=12)) for _ in range(240)]
write("docs.tsv", (f"{'news' if at < 120 else 'blogs'}\tdoc{at // 6}" for at in range(240)))
write("utt2spk", (f"utt{at} speaker{at // 12}" for at in range(240)))
for name, share in {"ref": 0, "old": 0.3, "new": 0.25}.items():
    write(f"{name}.txt", (garbled(sentence, share) for sentence in sentences))
    write(f"asr/{name}.txt", (f"utt{at} {garbled(sentence, share / 2)}" for at, sentence in enumerate(sentences)))

for task, size in {"arithmetic": 300, "history": 100}.items():
    difficulty = [rng.random() for _ in range(size)]
    for model, skill in {"small": 0.55, "large": 0.67}.items():
        solved = [hard + rng.gauss(0, 0.2) < skill for hard in difficulty]
        samples = (
            {
                "doc_id": at,
                "doc": {"question": f"{task} {at}"},
                "target": "A",
                "filtered_resps": ["A" if right else "BCD"[at % 3]],
                "filter": "none",
                "metrics": ["acc"],
                "acc": float(right),
            }
            for at, right in enumerate(solved)
        )
        write(f"logs/{model}/samples_{task}.jsonl", map(json.dumps, samples))

write("paper.csv", ["benchmark,n,ours,theirs", "reading,14042,68.4,66.1", "sums,1319,73.0,71.2", "code,164,48.2,45.1"])

levels = [rng.uniform(0.6, 0.9) for _ in range(20)]
write(
    "accuracy.csv",
    [
        "dataset,old,new,simple",
        *(
            f"set{at},{level:.3f},{level + rng.gauss(0.015, 0.01):.3f},{level + rng.gauss(0, 0.02):.3f}"
            for at, level in enumerate(levels)
        ),
    ],
)

patients = ["hospital,fold,age,smoker,marker,event"]
for hospital, signal in {"Aston": 1.0, "Brook": 1.0, "Corby": 0.9, "Dale": 0.1}.items():
    for at in range(100):
        age, smoker, risk = rng.randint(30, 80), rng.random() < 0.3, rng.gauss(0, 1)
        event = risk + 0.8 * smoker + rng.gauss(0, 0.6) > 0.9
        marker = signal * risk + rng.gauss(0, 1.3 - signal)
        patients.append(f"{hospital},{at % 5 + 1},{age},{'yes' if smoker else 'no'},{marker:.2f},{int(event)}")
write("patients.csv", patients)

sold = [50 + 10 * (day % 7 > 4) + rng.gauss(0, 5) for day in range(730)]
sales = ["date,sold,offer,sold_in_a_week"]
for day in range(723):
    offer = int(rng.random() < 0.2)
    sold[day + 7] += 15 * offer
    sales.append(f"{datetime.date(2023, 1, 2) + datetime.timedelta(day)},{sold[day]:.0f},{offer},{sold[day + 7]:.0f}")
write("sales.csv", sales)

for model, skill in {"small": 0.35, "large": 0.45}.items():
    lines = []
    for problem in range(150):
        chance = min(max(2 * skill - (problem % 50) / 50 + 0.1, 0), 1)
        lines += (json.dumps({"task_id": f"Code/{problem}", "passed": rng.random() < chance}) for _ in range(10))
    write(f"code/{model}.jsonl", lines)

providers = {"large": (0.86, 0.012), "medium": (0.85, 0.003), "small": (0.6, 0.001)}
results = []
for test in range(400):
    hard = rng.random()
    for column, (skill, price) in enumerate(providers.values()):
        passed, error = hard + rng.gauss(0, 0.03) < skill, rng.random() < 0.003
        results.append(
            {
                "promptIdx": column,
                "testIdx": test,
                "vars": {"question": f"Question {test}"},
                "success": passed and not error,
                "score": int(passed and not error),
                "failureReason": 2 if error else int(not passed),
                "cost": round(price * rng.uniform(0.5, 1.5), 5),
            }
        )
prompts = [{"label": "{{question}}", "provider": provider} for provider in providers]
write("promptfoo.json", [json.dumps({"results": {"version": 3, "prompts": prompts, "results": results}})])

strengths = {"large": 0.6, "medium": 0.3, "wordy": -0.2, "small": -0.7}
votes = ["prompt,model_a,model_b,length_a,length_b,winner"]
for prompt in range(60):
    luck = {name: strength + rng.gauss(0, 0.6) for name, strength in strengths.items()}
    for _ in range(20):
        a, b = rng.sample(list(strengths), 2)
        length_a, length_b = (rng.randint(100, 500) + 250 * (name == "wordy") for name in (a, b))
        lead = luck[a] - luck[b] + 0.3 + 0.003 * (length_a - length_b) + rng.gauss(0, 1.7)
        winner = "model_a" if lead > 0 else "model_b"
        votes.append(f"{prompt},{a},{b},{length_a},{length_b},{'tie' if abs(lead) < 0.4 else winner}")
write("votes.csv", votes)

labelled = rng.sample(range(600), 60)
judged, ratings = ["system,item,judge,human"], ["system,item,rater,rating"]
for item in range(600):
    for system, (quality, flattery) in {"plain": (3.3, 0), "flowery": (2.8, 0.9)}.items():
        truth = rng.gauss(quality, 0.8)
        human = f"{truth:.1f}" if item in labelled else ""
        judged.append(f"{system},{item},{truth + flattery + rng.gauss(0, 0.35):.1f},{human}")
        if item in labelled:
            ratings += (f"{system},{item},r{rater},{round(truth + rng.gauss(0, 0.6))}" for rater in range(3))
write("judged.csv", judged)
write("ratings.csv", ratings)

sums = [(rng.randint(1, 99), rng.randint(1, 99)) for _ in range(2000)]
write("sums.jsonl", (json.dumps({"question": f"{a} + {b}", "answer": a + b}) for a, b in sums))
for name, (skill, done) in {"old": (0.7, 400), "new": (0.82, 340)}.items():
    write(f"growing/{name}.txt", (int(rng.random() < skill) for _ in range(done)))

history, seeds = ["model,seed,epoch,split,acc"], ["run_id,model,seed,val_acc"]
for model, (top, pace) in {"wide": (0.88, 2), "deep": (0.91, 5)}.items():
    for seed in range(5):
        level = rng.gauss(top, 0.006)
        for epoch in range(1, 31):
            for split, ceiling in {"train": 0.99, "test": level}.items():
                score = ceiling * (1 - 0.5 * 0.5 ** (epoch / pace)) + rng.gauss(0, 0.002)
                history.append(f"{model},{seed},{epoch},{split},{score:.4f}")
        seeds.append(f"{rng.getrandbits(32):08x},{model},{seed},{level:.4f}")
write("history.csv", history)
write("seeds.csv", seeds)

cases = ["case,model,dice,hd95"]
for case in range(40):
    hard = rng.uniform(2, 8)
    for model, worse in {"unet": 0, "swin": 1}.items():
        cases.append(
            f"c{case},{model},{0.95 - hard / 40 + rng.gauss(0, 0.01):.3f},{hard + worse + rng.gauss(0, 0.6):.2f}"
        )
write("cases.csv", cases)

topics, tagged = ["sport", "politics", "science", "travel"], ["id,true,old,new"]
for article in range(150):
    true = {topic for topic in topics if rng.random() < 0.35}
    found = (true ^ {topic for topic in topics if rng.random() < slips} for slips in (0, 0.2, 0.1))
    tagged.append(",".join([str(article), *(";".join(sorted(labels)) for labels in found)]))
write("topics.csv", tagged)

patients = ["id,days,event,cox,forest"]
for patient in range(300):
    risk, followed = rng.gauss(0, 1), rng.uniform(100, 1500)
    days = 600 * rng.expovariate(4**risk)
    risks = f"{risk + rng.gauss(0, 1.5):.3f},{risk + rng.gauss(0, 0.5):.3f}"
    patients.append(f"{patient},{min(days, followed):.0f},{int(days <= followed)},{risks}")
write("survival.csv", patients)

returns = ["agent,task,seed,reward"]
for task in range(8):
    usual = rng.uniform(0.2, 0.8)
    for agent, lead in {"old": 0, "new": 0.15}.items():
        returns += [f"{agent},game{task},{seed},{rng.gauss(usual + lead, 0.08):.3f}" for seed in range(5)]
write("returns.csv", returns)
