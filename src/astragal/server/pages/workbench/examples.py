"""What the workbench's menu offers."""

_HITS = """function: successes in POOL:s {
  \\ A 10 counts twice, and each 1 cancels a success \\
  result: (POOL >= 7) + (POOL = 10) - (POOL = 1)
}

loop N over {2..7} {
  output [successes in Nd10] named "[N] dice"
}
"""
_ATTACK = """function: swing ROLL:n at AC:n {
  if ROLL = 20 { result: 4d6 + 4 }
  if ROLL > 1 & ROLL + 7 >= AC { result: 2d6 + 4 }
  result: 0
}

loop AC over {10..24} {
  output [swing d20 at AC] named "AC [AC]"
  output [swing 1@2d20 at AC] named "AC [AC], with advantage"
}
"""
_GAMES = {
    "D&D: a greatsword against armour": (
        "dnd5e",
        "strike(7, ac, 2d6, 4)\nstrike(7, ac, 2d6, 4) adv\nstrike(2, ac, 2d6, 14)",
        {"sweep": "ac=10..24", "show": "means"},
    ),
    "Pathfinder: a Strike and its follow-ups": (
        "pathfinder2e",
        "strike(9, ac, d8+4)\nstrike(4, ac, d8+4)\nstrike(-1, ac, d8+4)",
        {"sweep": "ac=14..26", "show": "means"},
    ),
    "Call of Cthulhu: bonus and penalty dice": (
        "cthulhu",
        "penalty(55, 1)\ncheck(55)\nbonus(55, 1)",
        {"show": "table"},
    ),
    "Savage Worlds: each trait die": (
        "savage-worlds",
        "check(sides, 0)",
        {"sweep": "sides=4,6,8,10,12", "show": "table"},
    ),
    "Blades in the Dark: one more die": ("blades", "action(dice)", {"sweep": "dice=0..4"}),
    "Powered by the Apocalypse: each stat": ("pbta", "move(stat)", {"sweep": "stat=-1..3"}),
    "Vampire: successes by pool": (
        "vampire5",
        "successes(dice)",
        {"sweep": "dice=3..9", "view": "at_least"},
    ),
    "Shadowrun: two ways to spend Edge": (
        "shadowrun",
        "hits(dice)\npush(dice + 3)\nsecond_chance(dice)",
        {"sweep": "dice=2..16", "show": "means"},
    ),
    "Warhammer 40,000: twenty shots": (
        "warhammer40k",
        "attack(20, 3, 4, toughness, 5)",
        {"sweep": "toughness=3,4,5,8"},
    ),
}

# By group and name, the fields of the page that each fills in.
EXAMPLES = {
    "Dice": {
        "Ability scores": {"text": "# One question to a line\n4d6kh3\n3d6\n2d6+6\n"},
        "A growing pool": {"text": "(n)d10cs>=7\n", "sweep": "n=2..8", "view": "at_least"},
        "Advantage or +3": {
            "text": "2d20kh1 >= dc\nd20 + 3 >= dc\nd20 >= dc\n",
            "sweep": "dc=2..23",
            "show": "means",
        },
    },
    "Best play": {
        "Should I roll again?": {"text": "first = d6; choose(keep: first, again: d6)\n"},
        "Blackjack: 16 against each card": {
            "text": "use blackjack\nhand(16, dealer)\n",
            "sweep": "dealer=2..10",
            "show": "means",
        },
    },
    "Games": {
        title: {"text": f"{questions}\n", "sheet": f"use {name}\n", **choices}
        for title, (name, questions, choices) in _GAMES.items()
    },
    "AnyDice programs": {
        "Counting successes": {"text": _HITS},
        "Damage against armour": {"text": _ATTACK, "show": "means"},
    },
}
