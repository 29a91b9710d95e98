"""Logic's simplifications against Python's integers, on random expressions."""

import random

import pytest

from modmill.translator.logic import Logic


def signed(value, width):
    return value - (value >> (width - 1) << width)


def evaluate(node, known):
    """What logic.py says that each kind of node means."""
    if node not in known:
        values = [evaluate(operand, known) for operand in node.args]
        a, b = [*values, 0, 0][:2]
        width = node.args[0].width if node.args else 0
        meanings = {
            "const": lambda: node.value,
            "slice": lambda: a >> node.value,
            "concat": lambda: sum(v << sum(p.width for p in node.args[:i]) for i, v in enumerate(values)),
            "sext": lambda: signed(a, width),
            "not": lambda: ~a,
            "and": lambda: a & b,
            "or": lambda: a | b,
            "xor": lambda: a ^ b,
            "add": lambda: a + b,
            "sub": lambda: a - b,
            "mul": lambda: a * b,
            "eq": lambda: a == b,
            "lt": lambda: signed(a, width) < signed(b, width) if node.value else a < b,
            "parity": a.bit_count,
            "shl": lambda: a << b,
            "shr": lambda: (signed(a, width) if node.value else a) >> b,
            "mux": lambda: b if a else values[2],
            "rom": lambda: values[1 + a],
        }
        known[node] = meanings[node.op]() % (1 << node.width)
    return known[node]


def random_step(rng, logic, pool):
    """A new node made of earlier ones, and the value that it must have."""

    def operand(width):
        node, value = rng.choice(pool)
        if rng.random() < 0.2:
            value = rng.choice((0, 1, -1, rng.getrandbits(width))) % (1 << width)
            return logic.const(width, value), value
        by_sign = rng.random() < 0.5
        return logic.resize(node, width, by_sign), (signed(value, node.width) if by_sign else value) % (
            1 << width
        )

    width = rng.choice((1, 2, 3, 4, 6, 8, 13, 16))
    (x, a), (y, b), (select, s) = operand(width), operand(width), operand(1)
    count, n = operand(max(1, width.bit_length() - 1))
    if n >= width:
        count, n = logic.const(8, 0), 0
    low, factor = rng.randrange(width), rng.randrange(-300, 300)
    index, i = operand(3)
    choices = [operand(width) for _ in range(8)]
    table = [rng.randrange(-4, 9) for _ in range(8)]
    node, value = rng.choice(
        (
            lambda: (logic.slice(x, low, rng.randint(1, width - low)), a >> low),
            lambda: (logic.concat([x, y]), a | b << width),
            lambda: (logic.invert(x), ~a),
            lambda: (logic.bitwise("and", x, y), a & b),
            lambda: (logic.bitwise("or", x, y), a | b),
            lambda: (logic.bitwise("xor", x, y), a ^ b),
            lambda: (logic.arithmetic("add", x, y), a + b),
            lambda: (logic.arithmetic("sub", x, y), a - b),
            lambda: (logic.arithmetic("mul", x, y), a * b),
            lambda: (logic.scale(x, factor), a * factor),
            lambda: (logic.equal(x, y), a == b),
            lambda: (logic.less(x, y, False), a < b),
            lambda: (logic.less(x, y, True), signed(a, width) < signed(b, width)),
            lambda: (logic.shift_left(x, count), a << n),
            lambda: (logic.shift_right(x, count, False), a >> n),
            lambda: (logic.shift_right(x, count, True), signed(a, width) >> n),
            lambda: (logic.mux(select, x, y), a if s else b),
            lambda: (logic.pick(index, [node for node, _ in choices]), choices[i][1]),
            lambda: (logic.pick(index, [logic.const(width, word) for word in table]), table[i]),
            lambda: (logic.count_ones(x), a.bit_count()),
            lambda: (logic.mux(*logic.split_hold(logic.mux(select, x, y), y), y), a if s else b),
        )
    )()
    return node, value % (1 << node.width)


@pytest.mark.parametrize("seed", range(4))
def test_simplified_logic_keeps_its_value(seed):
    rng = random.Random(seed)
    for _ in range(150):
        logic = Logic()
        pool = [(logic.source("input", width, ""), rng.getrandbits(width)) for width in (1, 2, 3, 5, 8)]
        known = dict(pool)
        for _ in range(25):
            node, value = random_step(rng, logic, pool)
            assert evaluate(node, known) == value
            pool.append((node, value))
