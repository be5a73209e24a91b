"""Decks, hands and a campaign's tables, in a browser."""

import re

from playwright.sync_api import expect

from astragal.tables.loading import collect
from tests.server.moves import confirm, go, open_address, press, reload, roll, second_tab
from tests.server.table import without_tables

PHONE = {"viewport": {"width": 390, "height": 800}}


def choose_deck(page, name):
    if page.locator("#drawing:not([open])").count():
        page.get_by_text("Draw from a table").click()
    page.get_by_label("Table or deck").select_option(value=name)


def draw(page, count=1, to=None, secret=False):
    form = page.locator("#draw")
    expect(form).not_to_have_attribute("aria-busy", "true")
    form.get_by_label("How many").fill(str(count))
    if to:
        form.get_by_label("Deal to").select_option(label=to)
    form.get_by_label("Secret").set_checked(secret)
    press(form, "Draw")


def cards(page):
    return page.locator("#hand .prose")


def play_all(page, verb):
    press(page.locator("#hand"), "Tick all")
    press(page.locator("#hand"), verb)
    confirm(page, verb)


def test_a_hand_of_poker(site, seat, astragal_cli):
    ann, players = seat("Ann"), {name: seat(name, **PHONE) for name in ("Bo", "Cy", "Di")}
    bo, cy, di = players.values()
    choose_deck(ann, "Cards")
    for name, page in players.items():
        expect(page.locator("#hand")).to_be_hidden()
        draw(ann, 2, to=name, secret=True)
        expect(cards(page)).to_have_count(2)
    draw(ann, 5, to="Yourself")
    expect(bo.locator(".roll .drawn li")).to_have_count(2 + 5)
    board = bo.locator(".roll .drawn li").all_inner_texts()[2:]
    hands = {name: cards(page).all_inner_texts() for name, page in players.items()}
    assert len({*board, *hands["Bo"], *hands["Cy"], *hands["Di"]}) == 11
    expect(bo.locator(".roll").first).to_contain_text("Ann, for Bo")
    assert not any(card in bo.content() for card in hands["Cy"] + hands["Di"])

    play_all(di, "Discard")
    expect(di.locator("#hand")).to_be_hidden()
    expect(bo.locator("#thread")).to_contain_text("Di discarded 2 cards.")
    for name in "Bo", "Cy":
        play_all(players[name], "Show")
        expect(players[name].locator("#hand .hushed")).to_have_count(0)
        expect(di.locator("#thread")).to_contain_text(f"{name} showed {', '.join(hands[name])}")
        expect(di.locator(".roll", has_text="Shown since").last).to_contain_text(hands[name][0])
    reload(cy)
    assert [card in cy.content() for card in hands["Bo"] + hands["Di"]] == [1, 1, 0, 0]

    press(ann, "Shuffle")
    confirm(ann, "Shuffle")
    expect(ann.locator("#draw")).to_contain_text("11 cards went back")
    expect(bo.locator("#hand")).to_be_hidden()
    for name, page in players.items():
        expect(page.locator("#history")).to_contain_text("History checked")
        go(page, "Records")
        with page.expect_download() as download:
            page.get_by_role("link", name="Download the export").click()
        export = download.value.path()
        done = astragal_cli("verify", str(export), "--key", site.moria.key)
        assert done.returncode == 0 and "Verified" in done.stdout, done.stdout + done.stderr
        dealt = without_tables(export.read_text(encoding="utf-8"))
        assert [card in dealt for card in hands["Cy"] + hands["Di"]] == [1, 1] + [name == "Di"] * 2

    press(ann, "Open the last shuffle")
    expect(ann.get_by_role("dialog")).to_contain_text("even those that folded")
    confirm(ann, "Open it")
    expect(ann.locator("#thread")).to_contain_text("Ann opened the last shuffle of Cards")


def test_a_shuffle_clears_an_empty_deck_for_everyone(site, seat):
    site.moria.load_tables(collect({"Omens": "- A raven\n- A comet"}, ""), public=True, deck=True)
    pages = ann, bo = seat("Ann"), seat("Bo")
    site.moria.draw("Omens", player="Cy", count=2)
    for page in pages:
        choose_deck(page, "Omens")
        expect(page.locator("#draw [name=table] :checked")).to_have_text("Omens (0 left)")
        draw(page)
        expect(page.locator("#draw")).to_contain_text("is empty")
    press(ann, "Shuffle")
    confirm(ann, "Shuffle")
    for page in pages:
        expect(page.locator("#draw")).not_to_contain_text("is empty")
    draw(bo, secret=True)
    bo.locator("#hand").get_by_role("checkbox").press("Space")
    bo.keyboard.press("Tab")
    bo.keyboard.press("Enter")
    confirm(bo, "Show")
    expect(ann.locator("#thread")).to_contain_text("Bo showed A")


def test_a_table_is_loaded_as_a_deck_replaced_when_asked_and_hidden(site, seat):
    def load(rows):
        ann.get_by_label("Or paste them").fill(rows)
        ann.get_by_label("Name, for a table").fill("Level 1.5")
        ann.get_by_label("Public: players").check()
        ann.get_by_label("Decks: each card").check()
        press(ann, "Load")

    def rows():
        return [row.text for row in site.moria.table_rows("Level 1.5", reader="Ann")]

    ann = seat("Ann", **PHONE)
    open_address(ann, "/campaigns/moria/tables")
    load("- Rat\n- Bat")
    listed = ann.locator(".listing li", has_text="Level 1.5")
    expect(listed).to_contain_text(re.compile(r"deck\s+2 cards"))
    for answer, first in ("Cancel", "Rat"), ("Replace", "Orc"):
        load("- Orc\n- Imp\n- Elf")
        expect(ann.get_by_role("dialog")).to_contain_text('replace the rows of "Level 1.5"')
        confirm(ann, answer)
        expect(ann.locator("#load")).not_to_have_attribute("aria-busy", "true")
        assert rows()[0] == first

    go(ann, "Level 1.5")
    choose_deck(ann, "Level 1.5")
    draw(ann)
    expect(ann.locator(".chances")).to_contain_text("drawn")
    chances = ann.locator(".chances td:last-child").all_inner_texts()
    assert sorted(re.sub(r"\.0+", "", one.strip()) for one in chances) == ["50%", "50%", "drawn"]
    press(ann, "Shuffle")
    confirm(ann, "Shuffle")
    expect(listed).not_to_contain_text("left")
    press(ann, "Hide: Level 1.5")
    expect(ann.get_by_role("dialog")).to_contain_text("stay in every player's export")
    confirm(ann, "Hide")
    expect(listed).to_contain_text("hidden")
    choose_deck(ann, "Cards")
    choose_deck(ann, "Level 1.5")
    expect(ann.locator("#draw .primary")).to_have_text("Draw in secret")
    assert "Level 1.5" not in [table.name for table in site.moria.table_infos(reader="Bo")]


def test_a_newcomer_can_be_rolled_for_and_dealt_to_at_once(site, seat):
    ann = seat("Ann")
    ann.get_by_label("Roll for").select_option(label="Bo")
    site.moria.invite("Abe")
    for menu in "#roll-for", "#deal-to":
        expect(ann.locator(menu)).to_contain_text("Abe")
    expect(ann.locator("#roll-for :checked")).to_have_text("Bo")


def test_a_game_master_rolls_for_an_absent_player(site, seat):
    site.moria.set_sheet("stealth = d1 + 6", player="Bo")
    site.moria.set_sheet("ambush = d1", player="Ann")
    ann = seat("Ann")
    buttons = ann.locator("#saved-rolls button")
    ann.get_by_label("Roll for").select_option(label="Bo")
    expect(buttons).to_have_text(["stealth"])
    reload(ann)
    expect(ann.locator("#quick .primary")).to_have_text("Roll for Bo")
    press(ann, "stealth")
    expect(ann.locator(".roll header")).to_contain_text("Ann, for Bo")
    expect(ann.locator(".roll .total")).to_have_text("7")
    expect(ann.locator("#quick")).not_to_have_attribute("aria-busy", "true")
    ann.get_by_label("Roll for").select_option(label="Yourself")
    expect(buttons).to_have_text(["ambush"])
    ann.locator("[name=notation]").fill("ambush")
    roll(ann)
    assert [made.request.for_player for made in site.moria.log()] == ["Bo", ""]
    assert second_tab(seat("Bo")).get_by_label("Roll for").count() == 0
