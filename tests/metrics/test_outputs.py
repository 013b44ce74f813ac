"""Metrics of finished systems against each field's own tool."""

import jiwer
import numpy as np
import pytest
import pytrec_eval
import sacrebleu
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats
from seqeval import metrics as seqeval
from seqeval import scheme as schemes

from fairtrial.core.predictions import Items
from fairtrial.files.outputs.trec import ranking
from fairtrial.metrics.metric import MetricOptions
from fairtrial.metrics.registry import find_metric
from fairtrial.metrics.text.ngrams import Vocabulary, words
from fairtrial.metrics.text.preparation import normalizer, tokenizer

WORDS = ["the", "The", "cat", "sat.", "(on)", "3.5", "1,000", "a-b", "é", "&amp;", "今天", ",", "'s", "2-3"]
SEGMENT = st.lists(st.sampled_from(WORDS), max_size=9).map(" ".join)


def score(name, family, truth, predicted, weights=None, **options):
    return find_metric(name, family, MetricOptions(**options)).score(Items(truth, predicted), weights)


@pytest.mark.slow
@given(
    st.integers(1, 3).flatmap(lambda k: st.lists(st.tuples(*[SEGMENT] * (k + 1)), min_size=1, max_size=6)),
    st.sampled_from(["13a", "intl", "zh", "char", "none"]),
)
def test_translation_metrics_equal_sacrebleu(rows, tokenize):
    outputs, *streams = map(list, zip(*rows, strict=True))
    truth = tuple(zip(*streams, strict=True))
    peers = {
        "bleu": sacrebleu.BLEU(tokenize=tokenize),
        "chrf": sacrebleu.CHRF(),
        "chrf++": sacrebleu.CHRF(word_order=2),
    }
    peers |= {"ter": sacrebleu.TER()} if any(map(any, streams)) else {}
    for name, peer in peers.items():
        assert score(name, "text", truth, outputs, tokenize=tokenize) == pytest.approx(
            peer.corpus_score(outputs, streams).score
        ), name


@given(st.lists(st.text("ab1 .,-&;<>\t\n\u00a0é²(", max_size=20), min_size=20, max_size=20))
def test_cutting_word_by_word_equals_cutting_the_segment(segments):
    whole = sacrebleu.BLEU().tokenizer
    found = tokenizer("13a", vocabulary := Vocabulary())(segments)
    plain = words([whole(segment.rstrip()).split() for segment in segments], vocabulary)
    assert (found.symbols.tolist(), found.lengths.tolist()) == (plain.symbols.tolist(), plain.lengths.tolist())


@pytest.mark.slow
@given(st.lists(st.tuples(SEGMENT, SEGMENT), min_size=1, max_size=6))
def test_error_rates_equal_jiwer(rows):
    outputs, references = map(list, zip(*rows, strict=True))
    assume(any(references))
    truth = tuple(zip(references, strict=True))
    assert score("wer", "text", truth, outputs) == pytest.approx(jiwer.wer(references, outputs))
    assert score("cer", "text", truth, outputs) == pytest.approx(jiwer.cer(references, outputs))


def test_answers_count_against_their_best_reference():
    truth, outputs = (("red car", "a red bus"), ("one",)), ["red bus", " one "]
    assert score("exact-match", "text", truth, outputs) == 0.5
    assert score("token-f1", "text", truth, outputs) == pytest.approx((0.8 + 1) / 2)


def encoded(spans, scheme):
    tags = []
    for kind, length in spans:
        if not kind:
            tags += ["O"] * length
            continue
        roles = ["B", *"I" * (length - 1)]
        if scheme == "IOBES":
            roles[-1] = "E" if length > 1 else "S"
        if scheme == "IOB1" and not (tags and tags[-1][2:] == kind):
            roles[0] = "I"
        tags += [f"{role}-{kind}" for role in roles]
    return tags


@pytest.mark.slow
@pytest.mark.parametrize("scheme", ["IOB1", "IOB2", "IOBES"])
@given(
    st.lists(
        st.lists(st.tuples(st.sampled_from(["", "X", "Y"]), st.integers(1, 3)), min_size=1, max_size=5),
        min_size=1,
        max_size=4,
    ),
    st.integers(0, 999),
)
def test_span_metrics_equal_seqeval(scheme, sentences, seed):
    rng, gold = np.random.default_rng(seed), [encoded(spans, scheme) for spans in [[("X", 2)], *sentences]]
    tags = ["O", *(f"{role}-{kind}" for role in ("BIES" if scheme == "IOBES" else "BI") for kind in "XY")]
    predicted = [[tag if rng.random() < 0.75 else str(rng.choice(tags)) for tag in sentence] for sentence in gold]
    assert score("span-f1", "tags", gold, predicted) == pytest.approx(
        seqeval.f1_score(gold, predicted, zero_division=0)
    )
    report = seqeval.classification_report(gold, predicted, output_dict=True, zero_division=0)["X"]
    assert score("span-f1:X", "tags", gold, predicted) == pytest.approx(report["f1-score"])
    assert score("recall:X", "tags", gold, predicted) == pytest.approx(report["recall"])
    if scheme != "IOB1":
        strict = seqeval.f1_score(gold, predicted, mode="strict", scheme=getattr(schemes, scheme), zero_division=0)
        assert score("span-f1-strict", "tags", gold, predicted) == pytest.approx(strict)
    assert score("span-f1-strict", "tags", gold, gold) == 1


@given(st.integers(0, 10_000))
def test_retrieval_metrics_equal_trec_eval(seed):
    rng = np.random.default_rng(seed)
    qrels = {str(topic): {f"d{at}": int(rng.integers(0, 3)) for at in rng.choice(30, 8)} for topic in range(4)}
    run = {topic: {f"d{at}": float(rng.integers(0, 6)) for at in rng.choice(30, 20)} for topic in qrels}
    wanted = {"map", "ndcg_cut.3,10", "recip_rank", "recall.5", "P.5,50"}
    peer = pytrec_eval.RelevanceEvaluator(qrels, wanted).evaluate(run)
    for topic in peer.values():
        topic["within_2"] = topic["recip_rank"] * (topic["recip_rank"] >= 1 / 2)
    names = {"map": "map", "ndcg@10": "ndcg_cut_10", "ndcg@3": "ndcg_cut_3", "mrr": "recip_rank", "mrr@2": "within_2"}
    for ours, theirs in (names | {"recall@5": "recall_5", "precision@5": "P_5", "precision@50": "P_50"}).items():
        found = score(ours, "rankings", list(qrels.values()), list(map(ranking, run.values())))
        assert found == pytest.approx(np.mean([topic[theirs] for topic in peer.values()]))


SUMMARIES = {
    "mean": np.mean,
    "median": np.median,
    "min": np.min,
    "max": np.max,
    "quantile:0.9": lambda values: np.quantile(values, 0.9),
    "trimmed-mean:0.2": lambda values: stats.trim_mean(values, 0.2),
    "power-mean:3": lambda values: stats.pmean(values, 3),
    "geometric-mean": stats.gmean,
    "harmonic-mean": stats.hmean,
}


@given(st.lists(st.tuples(st.integers(1, 20), st.integers(0, 3)), min_size=1, max_size=25))
def test_summaries_of_a_resample_equal_numpy_and_scipy(rows):
    values, copies = np.array(rows).T
    assume(copies.any())
    for name, peer in SUMMARIES.items():
        assert score(name, "scores", None, values / 7, copies.astype(float)) == pytest.approx(
            peer((values / 7).repeat(copies))
        ), name


SUMMARY = st.lists(st.sampled_from([*WORDS, "running", "runs", "dying", "skies", "\n", "\u212a"]), max_size=14).map(
    " ".join
)
ROUGE = ["rouge1", "rouge2", "rougeL", "rougeLsum"]


@pytest.mark.slow
@given(
    st.integers(1, 3).flatmap(lambda k: st.lists(st.tuples(*[SUMMARY] * (k + 1)), min_size=1, max_size=6)),
    st.sampled_from(["none", "stem"]),
)
def test_rouge_equals_rouge_score(rows, normalize):
    from rouge_score.rouge_scorer import RougeScorer

    scorer, plain = RougeScorer(ROUGE, use_stemmer=normalize == "stem"), normalizer(normalize)
    peer = [scorer.score_multi(list(references), output) for output, *references in rows]
    items = Items(tuple(tuple(map(plain, row[1:])) for row in rows), [plain(row[0]) for row in rows])
    for name in ROUGE:
        found = find_metric(name, "text", MetricOptions()).statistics(items)[:, 0]
        assert found == pytest.approx([each[name].fmeasure for each in peer]), name


@pytest.mark.slow
def test_rouge_over_sentences_breaks_ties_as_rouge_score_does():
    from rouge_score.rouge_scorer import RougeScorer

    rng, scorer = np.random.default_rng(0), RougeScorer(["rougeLsum"])
    references, outputs = (
        [" ".join(rng.choice([*"abcde\n"], rng.integers(1, 120), p=[0.19] * 5 + [0.05])) for _ in range(100)]
        for _ in "ro"
    )
    found = find_metric("rougeLsum", "text", MetricOptions()).statistics(Items(tuple(zip(references)), outputs))
    peer = [scorer.score(*texts)["rougeLsum"].fmeasure for texts in zip(references, outputs, strict=True)]
    assert found[:, 0] == pytest.approx(peer)


@pytest.mark.parametrize("name", ["wer", "cer"])
def test_the_order_of_equally_near_references_does_not_matter(name):
    references = ("a b", "a b c d")
    assert score(name, "text", (references,), ["a b c"]) == score(name, "text", (references[::-1],), ["a b c"])
