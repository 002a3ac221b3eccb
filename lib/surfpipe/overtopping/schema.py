"""The tables of otop-label and otop-train."""

from surfpipe.schema import Column, Schema

KINDS = ("logistic", "gbdt", "gbdt-temporal")

LABELS = Schema(
    Column("time", "time", "a second; or time_s with --origin"),
    Column("overtopping", "bool", "1, 0, or empty where unusable; intervals without it are overtopping"),
    Column("start", "time", "in place of time, an interval's start; or start_s with --origin"),
    Column("end", "time", "its end, excluded; or end_s"),
    Column("...", "float", "forcing, which bins average", optional=True),
)
BINS = Schema(
    Column("time", "time", "the bin's start"),
    Column("observed_s", "int", "seconds known to be wet or dry"),
    Column("overtopping_s", "int", "seconds of overtopping; this and the next two are null if too few were observed"),
    Column("overtopped", "bool", "whether there were any"),
    Column("severity", "float", "overtopping seconds over observed seconds"),
    Column("storm", "int", "the storm's number, from 1; null between storms"),
)
TRAINING = Schema(
    Column("time", "time", "the bin's start"),
    Column("overtopped", "bool", "the label, or the column that --target names; null where unknown"),
    Column("...", "float", "forcing, such as hs_m, tp_s, dir_deg, water_level_m, wind_speed_m_s"),
)
REPORT = Schema(
    Column("model", "text", "a kind, their blend, or the baseline: logistic on wave height and water level"),
    Column("split", "text", "validation (rolling origins before the test period) or test"),
    Column("chosen", "bool", "whether this is the model that predicts"),
    Column("pr_auc", "float", "average precision"),
    Column("pr_auc_lower", "float", "its 5 % quantile when storms are resampled"),
    Column("pr_auc_upper", "float", "its 95 % quantile"),
    Column("roc_auc", "float", "area under the ROC curve"),
    Column("precision", "float", "the share of alerts that were right"),
    Column("recall", "float", "the share of overtopping rows with an alert"),
    Column("f1", "float", "their harmonic mean"),
    Column("tp", "int", "rows with overtopping and an alert"),
    Column("fp", "int", "with an alert only"),
    Column("fn", "int", "with overtopping only"),
    Column("tn", "int", "with neither"),
    Column("base_rate", "float", "the share of rows with overtopping"),
    Column("brier", "float", "mean squared error of the probability"),
    Column("storms", "int", "storms in the split"),
    Column("storms_caught", "int", "those with a right alert"),
    Column("false_alarms_per_month", "float", "runs of alerts that met no overtopping, per 30 days scored"),
    Column("rows_left_out", "int", "labelled rows that lack wave height or water level"),
)
PREDICTIONS = Schema(
    Column("time", "time", "the last bin of forcing before the lead"),
    Column("probability", "float", "of overtopping in the window; null without wave height or water level"),
    Column("alert", "bool", "whether it reaches the model's threshold"),
    Column("in_range", "bool", "whether all inputs are there, and within their training ranges"),
    Column("window_start", "time", "the start of the window that the row is about"),
    Column("window_end", "time", "its end"),
)
