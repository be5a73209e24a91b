"""All that is public, and so must keep working. These lists may grow; nothing may leave them."""

import dataclasses
import inspect
import json
import pkgutil
import re
from importlib import import_module
from importlib.metadata import distribution
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import astragal
from astragal.cli import d_command, main
from astragal.language.dialects import DIALECTS

MODULES = [
    "astragal",
    "astragal.anydice",
    "astragal.fairness",
    "astragal.forum",
    "astragal.ledger",
    "astragal.luck",
    "astragal.tables",
]

# Each public name, with the members that it adds to its bases.
NAMES = {
    "astragal.Advice": "is_exact known options",
    "astragal.DiceError": "",
    "astragal.Die": "blessed cursed faces odds roll",
    "astragal.Distribution": "at_least at_most cut_off given map marginals mean median plot "
    "quantile stdev variance weights",
    "astragal.Encounter": "name roll",
    "astragal.Expression": "dialect roll variables",
    "astragal.LimitError": "limit",
    "astragal.Limits": "calls characters dice listed_faces magnitude nesting repeats sides "
    "steps work",
    "astragal.NotationError": "",
    "astragal.Option": "best mean name",
    "astragal.Result": "comment dice faces names notation render subtotals total value warnings",
    "astragal.Rollable": "roll",
    "astragal.RolledDie": "counted dropped exploded face kept label rerolled sides value",
    "astragal.Scripted": "remaining",
    "astragal.Seeded": "",
    "astragal.Sheet": "load",
    "astragal.Source": "",
    "astragal.Sum": "dice modifier odds roll",
    "astragal.advise": "",
    "astragal.anydice.Output": "name odds position tolerance variables warnings",
    "astragal.anydice.run": "",
    "astragal.fairness.Report": (
        "chi2 counts df expected_mean fair mean p rolls simulated verdict_p"
    ),
    "astragal.fairness.judge": "",
    "astragal.fairness.trial": "",
    "astragal.forum.Forecast": "chance error highest lowest notation summary",
    "astragal.forum.Line": "extra faces notation running success successes total",
    "astragal.forum.Post": "as_json html markup pieces removed source splice tags text warnings",
    "astragal.forum.Tag": "draws error forecasts html inline kind lines modifier number original "
    "player result revision scores source status title value warnings",
    "astragal.forum.preview_post": "",
    "astragal.forum.roll_post": "",
    "astragal.forum.stylesheet": "",
    "astragal.ledger.Campaign": "author_of change_table checkpoint delete_post discard draw "
    "erase_post export forget_prose hand invite key load_tables log name open_shuffle post "
    "preview_post receipt recorded rename reveal revoke roll rotate save_post seat set_sheet sheet "
    "show_cards shuffle tables void",
    "astragal.ledger.Card": "deck id shown text",
    "astragal.ledger.Conflict": "",
    "astragal.ledger.Forbidden": "",
    "astragal.ledger.NotFound": "",
    "astragal.ledger.Ledger": "campaign campaigns close create",
    "astragal.ledger.RecordedRoll": "as_json character dialect draws error faces for_player label "
    "nonce notation number ordinal player post render result revealed sheet time to value "
    "variables visibility void_reason voided warnings withheld",
    "astragal.ledger.SavedPost": "as_json by character deleted id markup pieces player removed "
    "revision seat time to warnings",
    "astragal.ledger.StorageError": "",
    "astragal.ledger.Verdict": "campaign entries key ok problem rolls withheld",
    "astragal.ledger.verify": "",
    "astragal.luck.Collection": "bonus count dice max_outcome max_potential min_outcome "
    "min_potential modifier multiplier notation outcome_percent roll sides spread total value",
    "astragal.luck.Cup": "extend insert max_potential min_potential notation outcome_percent "
    "reverse separator total",
    "astragal.luck.Luck": "adjustment draw enabled level maximum minimum modify update",
    "astragal.luck.LuckyDie": "bonus sides total value",
    "astragal.luck.Turn": "cup extra_bonus luck odds restore roll save total",
    "astragal.odds": "",
    "astragal.parse": "",
    "astragal.roll": "",
    "astragal.sample": "",
    "astragal.tables.Draw": "lookup rows steps table text",
    "astragal.tables.Row": "key line probability text",
    "astragal.tables.Table": "draws lookup name roll rows with_lookup",
    "astragal.tables.Tables": "faults first warnings",
    "astragal.tables.example": "",
    "astragal.tables.load": "",
    "astragal.tables.loads": "",
}

SIGNATURES = {
    "astragal.Die": "(faces, weights=None)",
    "astragal.Encounter": "(name, text, /, **blanks)",
    "astragal.Expression.roll": "(self, *, variables=None, source=None)",
    "astragal.Result.render": "(self, style='plain', *, max_length=None)",
    "astragal.Scripted": "(faces)",
    "astragal.Seeded": "(seed)",
    "astragal.Sheet": "(text)",
    "astragal.Sheet.load": "(path)",
    "astragal.Sum": "(dice, modifier=0)",
    "astragal.advise": "(notation, *, variables=None, limits=None, sheet=None)",
    "astragal.anydice.run": "(program, *, limits=None)",
    "astragal.fairness.judge": "(counts, odds)",
    "astragal.fairness.trial": (
        "(notation='d6', rolls=100, *, dialect='native', variables=None, source=None, "
        "limits=None, sheet=None)"
    ),
    "astragal.forum.preview_post": "(text, *, date=None, markup='bbcode', sheet=None)",
    "astragal.forum.roll_post": "(text, *, date=None, source=None, markup='bbcode', sheet=None)",
    "astragal.ledger.Campaign.checkpoint": "(self)",
    "astragal.ledger.Campaign.delete_post": "(self, id, *, player, revision=None, moderator=False)",
    "astragal.ledger.Campaign.erase_post": "(self, id)",
    "astragal.ledger.Campaign.export": "(self, *, reader=None)",
    "astragal.ledger.Campaign.invite": "(self, player, *, role=None, by=None, keep_others=False)",
    "astragal.ledger.Campaign.author_of": "(self, id)",
    "astragal.ledger.Campaign.change_table": "(self, table, *, public=None, deck=None, by=None)",
    "astragal.ledger.Campaign.discard": "(self, cards, *, player)",
    "astragal.ledger.Campaign.forget_prose": "(self, id)",
    "astragal.ledger.Campaign.hand": "(self, player)",
    "astragal.ledger.Campaign.open_shuffle": "(self, table, *, by=None)",
    "astragal.ledger.Campaign.seat": "(self, account, name, *, adopt=False)",
    "astragal.ledger.Campaign.show_cards": "(self, cards, *, player)",
    "astragal.ledger.RecordedRoll.render": "(self, style='plain', *, max_length=None)",
    "astragal.ledger.Campaign.log": "(self, *, reader=None, player=None, after=0)",
    "astragal.ledger.Campaign.post": "(self, id, *, reader=None, revision=None, source=None)",
    "astragal.ledger.Campaign.receipt": "(self, number, *, reader=None)",
    "astragal.ledger.Campaign.recorded": "(self, number, *, reader=None)",
    "astragal.ledger.Campaign.reveal": "(self, number, *, by=None)",
    "astragal.ledger.Campaign.revoke": "(self, player, *, by=None)",
    "astragal.ledger.Campaign.roll": "(self, notation, *, player, dialect='native', "
    "variables=None, label='', secret=False, to=(), nonce='', idempotency_key=None, "
    "blind=False, character='', for_player=None)",
    "astragal.ledger.Campaign.draw": "(self, table, *, player, count=1, deck=False, label='', "
    "secret=False, blind=False, character='', nonce='', idempotency_key=None, to=(), "
    "for_player=None)",
    "astragal.ledger.Campaign.load_tables": "(self, tables, *, public=False, deck=False, "
    "replace=True, by=None)",
    "astragal.ledger.Campaign.set_sheet": "(self, text, *, player=None, by=None, expected=None)",
    "astragal.ledger.Campaign.sheet": "(self, player=None, *, by=None)",
    "astragal.ledger.Campaign.shuffle": "(self, table, *, by=None)",
    "astragal.ledger.Campaign.tables": "(self, *, reader=None)",
    "astragal.ledger.Campaign.rotate": "(self, *, reason='')",
    "astragal.ledger.Campaign.save_post": "(self, id, source, *, player, to=(), date=None, "
    "revision=None, nonce='', markup=None, moderator=None, character=None, keep_prose=True)",
    "astragal.ledger.Campaign.preview_post": "(self, id, source, *, player, date=None, "
    "markup=None, moderator=None, keep_prose=True)",
    "astragal.ledger.Campaign.rename": "(self, player, name, *, by=None)",
    "astragal.ledger.Campaign.void": "(self, number, *, by=None, reason='')",
    "astragal.ledger.Ledger": "(home=None, *, url=None, size_limit=False)",
    "astragal.ledger.Ledger.campaign": "(self, name)",
    "astragal.ledger.Ledger.create": "(self, name, *, gm=None)",
    "astragal.ledger.verify": "(lines, *, key=None, checkpoint=None)",
    "astragal.luck.Collection": "(count, sides, modifier=0, multiplier=1)",
    "astragal.luck.Cup": "(dice=(), *, separator=',')",
    "astragal.luck.Luck": "(level=0, *, minimum=0, maximum=None, adjustment='default', "
    "enabled=True)",
    "astragal.luck.Turn": "(cup, luck=0)",
    "astragal.luck.Turn.odds": "(self, *, limits=None)",
    "astragal.luck.Turn.restore": "(state, *, adjustment=None)",
    "astragal.odds": "(notation, *, dialect='native', variables=None, depth=None, limits=None, "
    "sheet=None)",
    "astragal.parse": "(notation, *, dialect='native', limits=None, sheet=None)",
    "astragal.roll": "(notation, *, dialect='native', variables=None, source=None, limits=None, "
    "sheet=None)",
    "astragal.sample": "(notation, size, *, seed=None, dialect='native', variables=None, "
    "limits=None, sheet=None)",
    "astragal.tables.Table.draws": "(self, count, *, unique=False, source=None)",
    "astragal.tables.Table.roll": "(self, *, source=None)",
    "astragal.tables.Table.with_lookup": "(self, notation)",
    "astragal.tables.example": "()",
    "astragal.tables.load": "(path, *, encoding='utf-8', odds_column=None, header=None, "
    "roll=None, limits=None)",
    "astragal.tables.loads": "(text, *, filename='Table', odds_column=None, header=None, "
    "roll=None, limits=None)",
}

COMMANDS = {
    "astragal": "--help --version -h",
    "astragal campaign": "--help -h",
    "astragal campaign checkpoint": "--as --help --json --output -h",
    "astragal campaign delete": "--help --json --yes -h",
    "astragal campaign erase": "--help --json -h",
    "astragal campaign export": "--as --help --json --output -h",
    "astragal campaign invite": "--gm --help --json --service --url -h",
    "astragal campaign list": "--help --json -h",
    "astragal campaign log": "--as --csv --help --json --output --player -h",
    "astragal campaign new": "--gm --help --json -h",
    "astragal campaign receipt": "--as --help --json --output -h",
    "astragal campaign reveal": "--as --help --json -h",
    "astragal campaign revoke": "--help --json -h",
    "astragal campaign rotate": "--help --json --reason -h",
    "astragal campaign draw": "--blind --character --deck --for --help --idempotency-key --json "
    "--label --nonce --player --secret --to -h -n",
    "astragal campaign hand": "--as --discard --help --json --player --show -h",
    "astragal campaign sheet": "--as --help --json --output --player -h",
    "astragal campaign shuffle": "--as --help --json --open -h",
    "astragal campaign tables": "--as --change --deck --encoding --header --help --hidden --json "
    "--no-deck --no-header --odds-column --public --remove --roll --rows --yes -h",
    "astragal campaign stats": "--as --help --json -h",
    "astragal campaign transcript": "--as --help --json --output --url -h",
    "astragal campaign void": "--as --help --json --reason -h",
    "astragal advise": "--help --json --sheet --var --work -h",
    "astragal anydice": "--at-least --at-most --csv --help --json --means --output --plot "
    "--work -h",
    "astragal discord": "--help -h",
    "astragal discord bind": "--help --json -h",
    "astragal discord register": "--help --json -h",
    "astragal discord unbind": "--help --json -h",
    "astragal discord webhook": "--help --json --remove --url -h",
    "astragal fairness": (
        "--column --counts --data --dialect --faces --help --json --seed --sheet --steps --var "
        "--work -h"
    ),
    "astragal games": "--help --json -h",
    "astragal host": "--help --json --reset --service --url -h",
    "astragal luck": "--adjustment --csv --faces --help --json --luck --max --min --odds "
    "--output --plot --seed --turns -h",
    "astragal odds": "--at-least --at-most --csv --depth --dialect --help --json --means --output "
    "--plot --seed --sheet --simulate --var --work -h",
    "astragal post": "--campaign --character --date --faces --help --html --id --json --markdown "
    "--moderator --nonce --output --player --preview --revision --seed --sheet --to -h",
    "astragal roll": "--blind --campaign --character --dialect --faces --for --help "
    "--idempotency-key --json --label "
    "--markdown --max-length --nonce --player --secret --seed --sheet --to --var -h",
    "astragal backup": "--help --json -h",
    "astragal restore": "--accept-damage --help --json -h",
    "astragal serve": "--help --host --json --port --workers -h",
    "astragal verify": "--checkpoint --help --json --key -h",
    "astragal table": "--check --encoding --faces --header --help --json --list --no-header "
    "--odds --odds-column --roll --seed --steps --unique -h -n",
    "astragal explain": "--dialect --help --json --sheet --var -h",
    "d": "--dialect --faces --help --json --seed -h",
}

# The parameters, headers and members that each route takes. Answers are declared in server/api/.
ROUTES = {
    "POST /api/v1/advise": "dialect game notation sheet variables",
    "POST /api/v1/anydice": "program",
    "POST /api/v1/campaigns": "gm name service",
    "POST /api/v1/odds": "depth dialect game notation sheet variables",
    "POST /api/v1/preview": "date markup source",
    "POST /api/v1/roll": "dialect game notation sheet variables",
    "GET /healthz": "",
    "GET ~": "",
    "GET ~/checkpoint": "",
    "GET ~/consistency": "size",
    "GET ~/events": "after as last-event-id",
    "GET ~/export": "as",
    "GET ~/invitations": "",
    "POST ~/invitations": "player role",
    "DELETE ~/invitations/{player}": "",
    "POST ~/links": "",
    "DELETE ~/links": "",
    "DELETE ~/posts/{id}": "as if-match moderator",
    "GET ~/posts/{id}": "as revision",
    "PUT ~/posts/{id}": "as character date if-match markup moderator nonce player source to",
    "POST ~/posts/{id}/preview": "as character date markup moderator nonce player source",
    "POST ~/players/{player}/rename": "name",
    "GET ~/rolls": "after as limit player",
    "POST ~/rolls": "as blind character dialect for_player idempotency-key label nonce notation "
    "player secret to variables",
    "POST ~/draws": "as blind character count deck for_player idempotency-key label nonce player "
    "secret table to",
    "GET ~/hand": "as",
    "POST ~/hand/show": "as cards",
    "POST ~/hand/discard": "as cards",
    "POST ~/shuffles/open": "as table",
    "POST ~/shuffles": "as table",
    "GET ~/read-mark": "as",
    "PUT ~/read-mark": "as position",
    "GET ~/pin": "",
    "PUT ~/pin": "as post",
    "POST ~/turn-orders": "as characters idempotency-key label nonce notation player players table",
    "GET ~/sheet": "as",
    "PUT ~/sheet": "as if-match text",
    "GET ~/players/{player}/sheet": "as",
    "PUT ~/players/{player}/sheet": "as if-match text",
    "GET ~/tables": "as",
    "POST ~/tables": "as choices deck files public replace",
    "PATCH ~/tables/{table}": "as deck public",
    "GET ~/tables/{table}": "as",
    "DELETE ~/tables/{table}": "as",
    "GET ~/rolls/{number}": "as",
    "GET ~/rolls/{number}/receipt": "as",
    "POST ~/rolls/{number}/reveal": "as",
    "POST ~/rolls/{number}/void": "as reason",
    "GET ~/posts": "after as limit",
    "GET ~/transcript": "as format",
    "GET ~/webhook": "",
    "PUT ~/webhook": "url",
    "DELETE ~/webhook": "",
}

PROGRAMS = {"astragal": main.astragal, "d": d_command.command}


def public_objects():
    modules = map(import_module, MODULES)
    return {f"{one.__name__}.{name}": getattr(one, name) for one in modules for name in one.__all__}


def members(public):
    if not inspect.isclass(public):
        return []
    # The ledger's classes serve the server too, so the API reference says which members are public.
    reference = (Path(__file__).parents[1] / "docs/api/ledger.md").read_text()
    if listed := re.search(rf"ledger\.{public.__name__}\n[^[]*\[([^]]*)", reference):
        return re.findall(r"\w+", listed[1])
    fields = dataclasses.fields(public) if dataclasses.is_dataclass(public) else ()
    names = {*vars(public), *(field.name for field in fields)}
    return sorted(name for name in names if not name.startswith("_"))


def commands():
    """The context of every command, nested ones too, under the words that call it."""

    def walk(name, command, parent=None):
        context = click.Context(command, parent, name, **command.context_settings)
        yield context
        if isinstance(command, click.Group):
            for inner in command.list_commands(context):
                yield from walk(inner, command.get_command(context, inner), context)

    return {one.command_path: one for program in PROGRAMS.items() for one in walk(*program)}


def options(context):
    return sorted(
        spelling
        for option in context.command.get_params(context)
        if isinstance(option, click.Option)
        for spelling in (*option.opts, *option.secondary_opts)
    )


def test_names_and_their_members():
    assert {path: " ".join(members(one)) for path, one in public_objects().items()} == NAMES


@pytest.mark.parametrize("path", SIGNATURES)
def test_signatures(path):
    parameters = inspect.signature(pkgutil.resolve_name(path)).parameters.values()
    bare = inspect.Signature([one.replace(annotation=one.empty) for one in parameters])
    assert str(bare) == SIGNATURES[path]


def test_no_public_name_is_also_a_module():
    modules = {module.name for module in pkgutil.iter_modules(astragal.__path__)}
    assert modules.isdisjoint(astragal.__all__)


def test_errors_share_one_root_and_its_attributes():
    assert issubclass(astragal.DiceError, ValueError)
    assert issubclass(astragal.NotationError, astragal.DiceError)
    assert issubclass(astragal.LimitError, astragal.DiceError)
    assert sorted(vars(astragal.DiceError(""))) == [
        "dialects",
        "message",
        "position",
        "suggestions",
        "text",
    ]


def test_dialects():
    assert list(DIALECTS) == [
        "native",
        "strict",
        "rpgcrossing",
        "rpgcrossing-legacy",
        "luckbydice",
        "avrae",
        "roll20",
        "foundry",
    ]


def test_installed_programs():
    assert distribution("astragal").entry_points.names == set(PROGRAMS)


def test_commands_and_their_options():
    assert {name: " ".join(options(one)) for name, one in commands().items()} == COMMANDS


def test_routes_and_what_they_take():
    from astragal.server.app import create_app

    document, routes = create_app().openapi(), {}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            taken = [one["name"] for one in operation.get("parameters", []) if one["in"] != "path"]
            for body in re.findall(r"schemas/([\w-]+)", str(operation.get("requestBody"))):
                taken += document["components"]["schemas"][body]["properties"]
            name = f"{method.upper()} {path}".replace("/api/v1/campaigns/{name}", "~")
            routes[name] = " ".join(sorted(taken))
    assert routes == ROUTES


@pytest.mark.parametrize("program", PROGRAMS)
def test_json_of_a_roll(program):
    printed = CliRunner().invoke(PROGRAMS[program], ["2d6+1", "--faces", "3,4", "--json"]).stdout
    die = {"sides": 6, "kept": True, "dropped": False, "rerolled": False, "exploded": False}
    die |= {"counted": 0, "label": None}
    assert json.loads(printed) == {
        "dice": [die | {"face": face, "value": face} for face in (3, 4)],
        "subtotals": {},
        "notation": "2d6+1",
        "value": 8,
        "faces": [3, 4],
        "text": "2d6 (3, 4) + 1 = 8",
    }


def test_json_and_csv_of_odds():
    def printed(*args):
        return CliRunner().invoke(main.astragal, ["odds", "d2", *args]).stdout

    assert json.loads(printed("--json")) == {
        "notation": "d2",
        "variables": {},
        "cut_off": "0",
        "mean": "3/2",
        "stdev": 0.5,
        "outcomes": [{"value": 1, "probability": "1/2"}, {"value": 2, "probability": "1/2"}],
    }
    assert printed("--csv").splitlines()[0] == "notation,value,probability,numerator,denominator"


def test_json_and_csv_of_campaigns(tmp_path):
    def printed(words, input=None):
        env = {"ASTRAGAL_HOME": str(tmp_path), "ASTRAGAL_DATABASE_URL": None}
        return CliRunner().invoke(main.astragal, words.split(), input, env).stdout

    def fields(words, input=None, *inner):
        data = json.loads(printed(f"{words} --json", input))
        for name in inner:
            data = data[name][0]
        return " ".join(sorted(data))

    assert fields("campaign new m") == fields("campaign list", "", "campaigns") == "key name rolls"
    assert fields("campaign rotate m") == "key name rolls"
    for words in "roll d6 --campaign m --player Bo", "campaign log m", "campaign void m 1":
        assert fields(words) == (
            "character deck dialect dice draws error faces for_player label names nonce notation "
            "number ordinal player post revealed sheet subtotals table text time to value "
            "variables visibility void_reason voided warnings withheld"
        )
    assert fields("campaign reveal m 1") == fields("campaign log m")
    assert fields("post - --campaign m --player Bo --id p", "Hello") == (
        "by character deleted footer html id markup pieces player removed revision seat source "
        "tags text time to warnings"
    )
    assert fields("campaign erase m p") == "id"
    assert fields("campaign stats m", "", "players") == "dice fair luck player text"
    assert fields("campaign stats m", "", "players", "dice") == (
        "expected_mean highest lowest mean p rolls sides"
    )
    assert fields("campaign checkpoint m") == "checkpoint"
    assert fields("campaign invite m Bo") == "ended token url"
    assert fields("campaign revoke m Bo") == "revoked"
    assert fields("verify -", printed("campaign export m")) == (
        "campaign entries key ok problem rolls text withheld"
    )
    assert printed("campaign log m --csv").splitlines()[0] == (
        "number,time,player,visibility,label,notation,value,faces,post,error,voided,withheld,"
        "character,for_player"
    )
