"""Log loss on a third of the texts, beside TF-IDF with logistic regression."""

import argparse
from pathlib import Path

import pandas as pd
from command import trained
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_union

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("table", help="a Parquet file with a column named text")
parser.add_argument("label")
parser.add_argument("folder", type=Path, help="for the run")
arguments, flags = parser.parse_known_args()
table, label, folder = (
    pd.read_parquet(arguments.table),
    arguments.label,
    arguments.folder.absolute(),
)
train, test = train_test_split(
    table[["text", label]], test_size=1 / 3, random_state=0, stratify=table[label]
)
folder.mkdir(parents=True, exist_ok=True)
train.to_parquet(folder / "train.parquet")
test.to_parquet(folder / "test.parquet")
result, _ = trained(
    folder, folder / "train.parquet", "--target", label, "--test", "test.parquet", *flags
)
print(f"ours: {result['test_loss']:.4f}, accuracy {result['metrics']['accuracy']:.1%}")

grams = make_union(
    TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True),
    TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True),
)
known, new = grams.fit_transform(train["text"]), grams.transform(test["text"])
for strength in (2, 4, 8):
    rule = LogisticRegression(C=strength, max_iter=300).fit(known, train[label])
    print(f"baseline, C={strength}: {log_loss(test[label], rule.predict_proba(new)):.4f}")
