"""Add a split to a manifest that is in memory."""

import msgspec

from hgdata.audit.leaks import count_leaks
from hgdata.manifest.columns import Columns
from hgdata.manifest.model import Manifest
from hgdata.report import Finding, Report
from hgdata.splitting.making import make_split
from hgdata.splitting.plan import Plan
from hgdata.splitting.result import describe
from hgdata.splitting.wording import kept_whole_text


def with_new_split(manifest: Manifest, plan: Plan, report: Report) -> Manifest:
    columns = Columns(manifest)
    made = make_split(columns, plan, report)
    result = describe(columns, plan.name, made.folds, made.relations, details := Report())
    sentences = [kept_whole_text(made.whole), *result.coverage.describe_gaps()]
    text = f"made the split {plan.name} with seed {plan.seed}. {' '.join(sentences)}"
    report.count(Finding("info", "split-made", text))
    report.merge(details)
    count_leaks(result.leaks, "warning", report)
    splits = {**manifest.splits, plan.name: columns.folds(made.folds)}
    return msgspec.structs.replace(manifest, splits=splits).after("split", **made.settings(plan))
