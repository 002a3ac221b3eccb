"""The tables of setup-gp, and the names that its options take."""

from surfpipe.schema import Column, Schema

FUNCTIONS = ("add", "sub", "mul", "div", "sqrt", "pow", "exp", "log", "tanh", "sin", "cos")
DEFAULT_FUNCTIONS = FUNCTIONS[:-2]

CONDITIONS = Schema(
    Column("hs_m", "float", "deep-water significant wave height"),
    Column("tp_s", "float", "peak period"),
    Column("slope", "float", "foreshore slope, as a tangent"),
    Column("d50_m", "float", "median grain size", optional=True),
)
MEASUREMENTS = Schema(*CONDITIONS, Column("setup_m", "float", "measured wave setup"))
SPLIT = Schema(
    Column("split", "text", "train or test"),
    Column("mda_order", "int", "the order of selection, from 0; -1 for a test row"),
)
FRONT = Schema(
    Column("formula", "text", "the model, in SI units"),
    Column("nodes", "int", "its size: variables, constants and operations"),
    Column("chosen", "bool", "the simplest formula within one standard error of the best, once size is charged"),
    Column("train_mae_m", "float", "mean absolute error on the training rows; _m is the target's unit"),
    Column("cv_rmse_m", "float", "RMSE on rows left out while the constants are refitted"),
    Column("test_rmse_m", "float", "RMSE on the test rows, beside test_mae_m and test_r2", optional=True),
    Column("latex", "text", "the formula, typeset"),
    Column("target", "text", "what it predicts"),
    Column("inputs", "text", "what it was given; NAME_low and NAME_high are their training ranges"),
    Column("error_power", "float", "errors grow as the prediction to this power"),
    Column("error_low", "float", "the 5 % quantile of left-out errors, over that growth"),
    Column("error_high", "float", "their 95 % quantile"),
)
