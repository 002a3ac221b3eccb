"""Formulas as text. They are parsed into a tree and walked, never run as Python."""

import ast
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from surfpipe.arrays import Array
from surfpipe.errors import DataError, listing

MAX_CHARACTERS, MAX_NODES = 2000, 300
_OPERATORS: Mapping[type, Any] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_FUNCTIONS = {name: getattr(np, name) for name in ("sqrt", "exp", "log", "log10", "tanh", "sin", "cos", "tan", "abs")}


class Expression:
    def __init__(self, text: str) -> None:
        if len(text) > MAX_CHARACTERS:
            raise DataError(f"a formula may have {MAX_CHARACTERS} characters, and this has {len(text)}")
        try:
            self._tree = ast.parse(text.strip().replace("^", "**"), mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            raise DataError(f"cannot read the formula {text!r}; write it like 0.35*slope*sqrt(hs*l0)") from error
        calls = [node.func for node in ast.walk(self._tree) if isinstance(node, ast.Call)]
        nodes = [node for node in ast.walk(self._tree) if isinstance(node, ast.expr) and node not in calls]
        if len(nodes) > MAX_NODES:
            raise DataError(f"a formula may have {MAX_NODES} parts, and this has {len(nodes)}")
        self.variables = sorted({node.id for node in nodes if isinstance(node, ast.Name)} - {"pi"})
        self.nodes = len(nodes) - sum(map(_spelling_nodes, nodes))
        self(pd.DataFrame(columns=self.variables, dtype=float))  # Refuse what cannot be evaluated now.

    def __call__(self, table: pd.DataFrame) -> Array:
        """Its value on each row; NaN where an input is missing or the formula is undefined."""
        with np.errstate(all="ignore"):
            values = np.broadcast_to(_evaluate(self._tree, table), len(table))
        return np.where(np.isfinite(values), values, np.nan)


def _spelling_nodes(node: ast.expr) -> int:
    """Nodes that only spell one number, as the sign in -2 and the bar in 1/4 do."""
    match node:
        case ast.UnaryOp(_, ast.Constant()):
            return 1
        case ast.BinOp(ast.Constant(), ast.Div(), ast.Constant()):
            return 2
    return 0


def _evaluate(node: ast.expr, table: pd.DataFrame) -> Any:
    match node:
        case ast.Constant(value=int() | float() as number) if abs(number) < 1e308:
            return float(number)
        case ast.Name(id=name) if name == "pi" or name in table:
            return np.pi if name == "pi" else table[name].to_numpy(float)
        case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
            return _OPERATORS[type(operator)](_evaluate(left, table), _evaluate(right, table))
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_evaluate(operand, table))
        case ast.Call(ast.Name(id=name), [argument], []) if name in _FUNCTIONS:
            return _FUNCTIONS[name](_evaluate(argument, table))
    raise DataError(f"a formula cannot hold {ast.unparse(node)[:60]!r}; use + - * / ** and {listing(_FUNCTIONS)}")
