"""The tables page, used as a game master uses it."""

import json

from playwright.sync_api import expect

from astragal.ledger.people import HOST
from tests.server.moves import in_both_browsers, press
from tests.tables.writing import xlsx

PHONE = {"viewport": {"width": 360, "height": 640}}


def choose(page, *paths):
    page.get_by_label("Choose files").set_input_files(paths)


def expect_rows(page, *cells):
    expect(page.locator(".rows td")).to_have_text(list(cells))


def test_pasting_replaces_the_example_and_a_card_shows_its_rolls(visit):
    page = visit("/tables")
    expect(page.locator("#odds")).to_contain_text("goblins")
    page.get_by_label("Paste").click()
    page.keyboard.insert_text("- **Big** [rats](http://a.b) <i>x</i> ![y](/z), 2d1")
    expect_rows(page, "Big rats <i>x</i> , 2d1", "100%")
    press(page, "Draw")
    expect(page.locator(".draw p strong")).to_have_text("Big")
    expect(page.locator(".draw li")).to_have_text(["Table: d1 (1) = 1", "2d1 (1, 1) = 2"])
    assert page.locator("#tables a, #tables img, #tables i").count() == 0


def test_a_fault_shows_its_line_and_the_mended_file_is_taken(visit, tmp_path):
    page, path = visit("/tables", **PHONE), tmp_path / "doors.csv"
    path.write_bytes("d4;Door\r\n1-3;Fermé\r\n3-4;Open\r\n".encode("cp1252"))
    choose(page, path)
    expect(page.locator(".fault")).to_contain_text("doors.csv is not UTF-8")
    page.get_by_label("Encoding").select_option("windows-1252")
    expect(page.locator(".fault")).to_contain_text("doors.csv, line 3")
    expect(page.locator(".fault")).to_be_in_viewport()
    press(page, "Show the line")
    selected = "box => box.value.slice(box.selectionStart, box.selectionEnd)"
    assert page.locator("#text").evaluate(selected) == "3-4;Open"
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    path.write_bytes("d4;Door\r\n1-3;Fermé\r\n4;Open\r\n".encode("cp1252"))
    choose(page, path)
    expect(page.locator(".fault")).to_contain_text("doors.csv is not UTF-8")
    page.get_by_label("Encoding").select_option("windows-1252")
    expect_rows(page, "Fermé", "75.00%", "Open", "25.00%")
    assert page.get_by_label("Choose files").input_value() == ""
    page.get_by_label("Draws").press("ArrowUp")
    page.get_by_label("No row twice").check()
    press(page, "Draw")
    expect(page.locator(".draw p")).to_have_count(2)
    assert sorted(page.locator(".draw p").all_inner_texts()) == ["Fermé", "Open"]

    results = [{"range": [1, 1], "text": "Rain"}, {"range": [2, 2], "text": "Fog"}]
    page.get_by_label("Paste").press("Control+a")
    page.keyboard.press("Delete")
    expect(page.locator("#uploads")).to_be_hidden()
    page.keyboard.insert_text(json.dumps({"formula": "d2", "results": results}))
    expect_rows(page, "Rain", "50.00%", "Fog", "50.00%")


@in_both_browsers
def test_a_folder_and_another_roll(visit, pairing, tmp_path):
    (vault := tmp_path / "vault").mkdir()
    (vault / "a.md").write_text("# Fog\n|d6|X|\n|-|-|\n|1|Thin|")
    (vault / "b.md").write_text("# Find\n|d2|X|\n|-|-|\n|1|Nothing|\n|2|[[Nuts]]|")
    (vault / "c.xlsx").write_bytes(xlsx({"Nuts": [["d4", "Nut"], ["1-3", "Oak"], ["4", "Pine"]]}))
    (vault / "map.png").write_bytes(b"\xff")
    page = visit("/tables")
    if pairing[0] == "chromium":
        page.get_by_label("Choose a folder").set_input_files(vault)
    else:  # Playwright cannot give Firefox a folder
        choose(page, *(vault / name for name in ("a.md", "b.md", "c.xlsx")))
    expect_rows(page, "Nothing", "50.00%", "[[Nuts]]", "50.00%")
    expect(page.locator("#odds summary")).to_have_text("1 other table has a fault")
    page.get_by_label("Another roll").fill("d2+5")
    expect_rows(page, "Nothing", "0%", "[[Nuts]]", "100%")
    page.locator("[name=table]").select_option("Nuts")
    expect_rows(page, "Oak", "75.00%", "Pine", "25.00%")
    expect(page.get_by_label("Another roll")).to_be_empty()

    choose(page, vault / "map.png")
    expect(page.locator(".fault")).to_contain_text("does not read .png files")
    press(page, "Clear")
    expect(page.locator("#odds")).to_contain_text("goblins")


def test_a_question_is_answered_with_a_button(visit):
    page = visit("/tables")
    page.get_by_label("Paste").fill("|Prize|Tickets|\n|-|-|\n|Kite|3|\n|Bike|1|")
    press(page, 'Column "Tickets" holds the odds')
    expect_rows(page, "Kite", "75.00%", "Bike", "25.00%")
    press(page, "Undo my answers")
    press(page, "Every row is equally likely")
    expect_rows(page, "Kite | 3", "50.00%", "Bike | 1", "50.00%")


def test_a_file_keeps_neither_the_last_encoding_nor_the_pasted_table_away(visit, tmp_path):
    (old := tmp_path / "old.txt").write_bytes("Fermé".encode("cp1252"))
    (new := tmp_path / "new.txt").write_bytes("Épée".encode())
    page = visit("/tables")
    page.get_by_label("Paste").fill("Mine")
    choose(page, old)
    page.get_by_label("Encoding").select_option("windows-1252")
    expect_rows(page, "Fermé", "100%")
    choose(page, new)
    expect_rows(page, "Épée", "100%")
    press(page, "Clear")
    expect_rows(page, "Mine", "100%")


def test_a_campaign_asks_too_and_decodes_each_file_by_itself(site, seat, tmp_path):
    (old := tmp_path / "doors.csv").write_bytes("Door;Tickets\nFermé;3\nOpen;1".encode("cp1252"))
    (new := tmp_path / "arms.txt").write_bytes("Épée".encode())
    page = seat("Ann")
    page.goto(f"{page.url}/tables")
    choose(page, old, new)
    page.get_by_label("Encoding").select_option("windows-1252")
    press(page, "Load")
    press(page, 'Column "Tickets" holds the odds')
    expect(page.locator("#loaded")).to_contain_text("arms and doors")
    rows = [
        row[:2] for name in ("arms", "doors") for row in site.moria.table_rows(name, reader=HOST)
    ]
    assert rows == [("Épée", 1), ("Fermé", 0.75), ("Open", 0.25)]


def test_a_campaign_mends_a_file_in_place_and_keeps_what_was_pasted(site, seat, tmp_path):
    (path := tmp_path / "doors.csv").write_text("d4,Door\n1-3,Shut\n3-4,Open")
    page = seat("Ann")
    page.get_by_role("link", name="Tables").click()  # which only one link is called
    page.get_by_label("Or paste them").fill("Mine")
    choose(page, path)
    press(page, "Load")
    expect(page.locator("#load .fault")).to_contain_text("doors.csv, line 3")
    page.get_by_label("Paste or edit").press("Control+End")
    for key in "Home", "Delete", "Delete":
        page.keyboard.press(key)
    press(page, "Load")
    expect(page.locator("#loaded")).to_contain_text("doors")
    assert [row.text for row in site.moria.table_rows("doors", reader=HOST)] == ["Shut", "Open"]
    expect(page.get_by_label("Or paste them")).to_have_value("Mine")
    page.reload()
    expect(page.get_by_label("Or paste them")).to_have_value("Mine")


def test_a_file_of_an_unknown_kind_is_not_taken_for_empty_in_a_wrong_encoding(visit, tmp_path):
    (path := tmp_path / "doors.lst").write_bytes("Fermé".encode("cp1252"))
    page = visit("/tables")
    choose(page, path)
    expect(page.locator(".fault")).to_contain_text("not UTF-8")
    page.get_by_label("Encoding").select_option("windows-1252")
    expect_rows(page, "Fermé", "100%")
