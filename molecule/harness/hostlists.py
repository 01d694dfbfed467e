"""Seeded node names, and what the real Slurm makes of a hostlist."""

import random
import shlex


def name_lists(seed, count):
    chance = random.Random(seed)

    def run_of_names():
        prefix = chance.choice(["gpu", "n", "a3-mega-", "rack1-n", "x0y", "dgx_b.", ""])
        first = chance.choice([0, 1, 7, 8, 97, 998, chance.randrange(100000)])
        width, step = chance.randrange(5), chance.choice([1, 1, 1, 2, -1])
        numbers = (abs(first + step * offset) for offset in range(chance.randint(1, 6)))
        suffix = chance.choice(["", "", "", "-ib"])
        return [f"{prefix or 'h'}{number:0{width}}{suffix}" for number in numbers]

    return [[name for _ in range(chance.randint(1, 4)) for name in run_of_names()] for _ in range(count)]


def ask_slurm(machine, what, hostlists):
    """`scontrol show hostnames` or `hostlist` of each."""
    script = "".join(f"scontrol show {what} {shlex.quote(hostlist)} | xargs\n" for hostlist in hostlists)
    return [line.split() for line in machine.sh(script).splitlines()]
