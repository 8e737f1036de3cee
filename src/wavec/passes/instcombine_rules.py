"""The rewrites of `instcombine`, by the operation at their root.

    pattern -> result [if condition] [fast]

`x` is any value, `A` is any constant, and `W` is the width of the root's first operand. A rule
stands for each order of a commutative operation's operands. What is made of constants alone is
folded, and a result has at most one other operation, so no rule makes code grow. A rule applies
only where its types agree. A `fast` rule needs every operation that it matches not to be
`precise`; it may change the sign of a zero, the last place, or a result that is not finite.

The identities of `wavec.ir.folding` are not repeated. The tests prove each rule.
"""

from __future__ import annotations

from typing import Final

RULES: Final = {
    "add": """
        add (add x A) B -> add x (add A B)
        add (sub A x) B -> sub (add A B) x
        add (sub x y) y -> x
        add x (sub 0 y) -> sub x y
        add (xor x -1) A -> sub (sub A 1) x
        add (mul x A) x -> mul x (add A 1)
        add (mul x A) (mul x B) -> mul x (add A B)
    """,
    "sub": """
        sub x x -> 0
        sub x A -> add x (sub 0 A)
        sub A (add x B) -> sub (sub A B) x
        sub A (sub B x) -> add x (sub A B)
        sub x (sub 0 y) -> add x y
        sub 0 (sub x y) -> sub y x
        sub (add x y) y -> x
        sub x (sub x y) -> y
        sub x (add x y) -> sub 0 y
        sub (add x y) (add x z) -> sub y z
    """,
    "mul": """
        mul x -1 -> sub 0 x
        mul (mul x A) B -> mul x (mul A B)
        mul (shl x A) B -> mul x (shl B A) if (ult A W)
        mul (sub 0 x) A -> mul x (sub 0 A)
    """,
    "udiv": """
        udiv 0 x -> 0
        udiv x A -> lshr x (find_lsb A) if (eq (bit_count A) 1)
    """,
    "urem": """
        urem x A -> and x (sub A 1) if (eq (bit_count A) 1)
        urem (urem x A) A -> urem x A
    """,
    "srem": """
        srem x 1 -> 0
    """,
    "and": """
        and x x -> x
        and x (xor x -1) -> 0
        and x (or x y) -> x
        and x (and x y) -> and x y
        and (and x A) B -> and x (and A B)
        and (or x A) B -> and x B if (eq (and A B) 0)
        and (or x A) B -> B if (eq (and A B) B)
        and (lshr x A) B -> lshr x A if (eq (or B (xor (lshr -1 A) -1)) -1)
        and (lshr x A) B -> 0 if (eq (and B (lshr -1 A)) 0)
        and (shl x A) B -> shl x A if (eq (or B (xor (shl -1 A) -1)) -1)
        and (shl x A) B -> 0 if (eq (and B (shl -1 A)) 0)
        and (or (shl x A) y) B -> and y B if (eq (and B (shl -1 A)) 0)
        and (or (and x A) y) B -> and y B if (eq (and A B) 0)
        and (urem x A) B -> urem x A if (and (ule (sub A 1) B) (eq (and B (add B 1)) 0))
    """,
    "or": """
        or x x -> x
        or x (xor x -1) -> -1
        or x (and x y) -> x
        or x (or x y) -> or x y
        or (or x A) B -> or x (or A B)
        or (and x A) (and x B) -> and x (or A B)
    """,
    "xor": """
        xor x x -> 0
        xor (xor x A) B -> xor x (xor A B)
        xor (xor x y) y -> x
        xor (eq x y) true -> ne x y
        xor (ne x y) true -> eq x y
        xor (ult x y) true -> ule y x
        xor (ule x y) true -> ult y x
        xor (slt x y) true -> sle y x
        xor (sle x y) true -> slt y x
        xor (feq x y) true -> fne x y
        xor (fne x y) true -> feq x y
    """,
    "shl": """
        shl 0 x -> 0
        shl (shl x A) B -> shl x (add A B) if (and (ult (or A B) W) (ult (add A B) W))
        shl (mul x A) B -> mul x (shl A B) if (ult B W)
        shl (lshr x A) A -> and x (shl -1 A) if (ult A W)
        shl (and x A) B -> shl x B if (eq (shl (xor A -1) B) 0)
    """,
    "lshr": """
        lshr 0 x -> 0
        lshr (lshr x A) B -> lshr x (add A B) if (and (ult (or A B) W) (ult (add A B) W))
        lshr (shl x A) A -> and x (lshr -1 A) if (ult A W)
        lshr (and x A) B -> 0 if (eq (lshr A B) 0)
        lshr (and x A) B -> lshr x B if (eq (lshr (xor A -1) B) 0)
    """,
    "ashr": """
        ashr (ashr x A) B -> ashr x (add A B) if (and (ult (or A B) W) (ult (add A B) W))
    """,
    "umin": """
        umin x x -> x
        umin x 0 -> 0
        umin x -1 -> x
        umin (umin x A) B -> umin x (umin A B)
    """,
    "umax": """
        umax x x -> x
        umax x 0 -> x
        umax (umax x A) B -> umax x (umax A B)
    """,
    "smin": """
        smin x x -> x
        smin (smin x A) B -> smin x (smin A B)
    """,
    "smax": """
        smax x x -> x
        smax (smax x A) B -> smax x (smax A B)
    """,
    "eq": """
        eq x x -> true
        eq x true -> x
        eq x false -> xor x true
        eq (zext x) 0 -> eq x 0
        eq (zext x) 1 -> eq x 1
        eq (add x A) B -> eq x (sub B A)
        eq (xor x A) B -> eq x (xor A B)
        eq (sub x y) 0 -> eq x y
        eq (xor x y) 0 -> eq x y
        eq (and x A) B -> false if (ne (and A B) B)
        eq (select c A B) C -> select c (eq A C) (eq B C)
    """,
    "ne": """
        ne x x -> false
        ne x false -> x
        ne x true -> xor x true
        ne (zext x) 0 -> ne x 0
        ne (sext x) 0 -> ne x 0
        ne (add x A) B -> ne x (sub B A)
        ne (xor x A) B -> ne x (xor A B)
        ne (sub x y) 0 -> ne x y
        ne (xor x y) 0 -> ne x y
        ne (and x A) B -> true if (ne (and A B) B)
        ne (select c A B) C -> select c (ne A C) (ne B C)
    """,
    "ult": """
        ult x x -> false
        ult x 0 -> false
        ult x 1 -> eq x 0
        ult 0 x -> ne x 0
        ult (and x A) B -> true if (ult A B)
        ult (urem x A) B -> true if (ule A B)
    """,
    "ule": """
        ule x x -> true
        ule 0 x -> true
        ule x -1 -> true
        ule x A -> ult x (add A 1) if (ne A -1)
        ule A x -> ult (sub A 1) x if (ne A 0)
    """,
    "slt": """
        slt x x -> false
        slt (and x A) 0 -> false if (sle 0 A)
    """,
    "sle": """
        sle x x -> true
        sle x A -> slt x (add A 1) if (slt A (add A 1))
        sle A x -> slt (sub A 1) x if (slt (sub A 1) A)
    """,
    # `select c x false` stays: unlike `and c x`, it is defined where `x` is not.
    "select": """
        select c true false -> c
        select c false true -> xor c true
        select c c false -> c
        select c true c -> c
        select (xor c true) x y -> select c y x
        select c (select c x y) z -> select c x z
        select c x (select c y z) -> select c x z
        select (eq x y) x y -> y
        select (ne x y) x y -> x
        select (ult x y) x y -> umin x y
        select (ult x y) y x -> umax x y
        select (slt x y) x y -> smin x y
        select (slt x y) y x -> smax x y
    """,
    "trunc": """
        trunc (zext x) -> x
        trunc (sext x) -> x
        trunc (trunc x) -> trunc x
    """,
    "zext": """
        zext (zext x) -> zext x
    """,
    "sext": """
        sext (sext x) -> sext x
        sext (zext x) -> zext x
    """,
    "u2f": """
        u2f (zext x) -> u2f x
    """,
    "s2f": """
        s2f (zext x) -> u2f x
    """,
    "bitcast": """
        bitcast x -> x
        bitcast (bitcast x) -> x
    """,
    "double_low": """
        double_low (make_double x y) -> x
    """,
    "double_high": """
        double_high (make_double x y) -> y
    """,
    "make_double": """
        make_double (double_low x) (double_high x) -> x
    """,
    "fadd": """
        fadd x -0.0 -> x
        fadd x 0.0 -> x fast
        fadd x (fneg y) -> fsub x y
        fadd (fadd x A) B -> fadd x (fadd A B) if (is_ordinary (sqrt (fmul A B))) fast
    """,
    "fsub": """
        fsub x A -> fadd x (fneg A)
        fsub -0.0 x -> fneg x
        fsub 0.0 x -> fneg x fast
        fsub x x -> 0.0 fast
        fsub x (fneg y) -> fadd x y
    """,
    "fmul": """
        fmul x 1.0 -> x
        fmul x -1.0 -> fneg x
        fmul x 0.0 -> 0.0 fast
        fmul x -0.0 -> 0.0 fast
        fmul (fneg x) (fneg y) -> fmul x y
        fmul (fneg x) A -> fmul x (fneg A)
        fmul (fabs x) (fabs x) -> fmul x x
        fmul (fmul x A) B -> fmul x (fmul A B) if (is_ordinary (fmul A B)) fast
        fmul (fdiv x A) B -> fmul x (fdiv B A) if (is_ordinary (fdiv B A)) fast
    """,
    "fdiv": """
        fdiv x A -> fmul x (fdiv 1.0 A) if (is_power_of_two A)
        fdiv 0.0 x -> 0.0 fast
        fdiv (fneg x) (fneg y) -> fdiv x y
        fdiv (fneg x) A -> fdiv x (fneg A)
        fdiv (fmul x A) B -> fmul x (fdiv A B) if (is_ordinary (fdiv A B)) fast
    """,
    "fmad": """
        fmad x 1.0 z -> fadd x z
        fmad 1.0 x z -> fadd x z
        fmad x 0.0 z -> z fast
        fmad 0.0 x z -> z fast
        fmad x y 0.0 -> fmul x y fast
    """,
    "fneg": """
        fneg (fneg x) -> x
        fneg (fsub x y) -> fsub y x fast
        fneg (fmul x A) -> fmul x (fneg A) fast
    """,
    "fabs": """
        fabs (fneg x) -> fabs x
        fabs (fabs x) -> fabs x
        fabs (u2f x) -> u2f x
    """,
    "fmin": """
        fmin x x -> x
        fmin (fmax x 0.0) 1.0 -> saturate x
    """,
    "fmax": """
        fmax x x -> x
    """,
    "saturate": """
        saturate (saturate x) -> saturate x
    """,
    "floor": """
        floor (floor x) -> floor x
        floor (u2f x) -> u2f x
        floor (s2f x) -> s2f x
    """,
    "pow": """
        pow x 1.0 -> x fast
        pow x 2.0 -> fmul x x fast
    """,
    "feq": """
        feq (u2f x) 0.0 -> eq x 0
        feq (select c A B) C -> select c (feq A C) (feq B C)
    """,
    "fne": """
        fne (u2f x) 0.0 -> ne x 0
        fne (select c A B) C -> select c (fne A C) (fne B C)
    """,
}
