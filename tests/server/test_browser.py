"""What spans several pages, in a browser."""

from playwright.sync_api import expect

from astragal.ledger import verify
from astragal.tables.loading import collect
from tests.server.moves import confirm, edit, go, in_both_browsers, open_address, press, write


@in_both_browsers
def test_a_whole_game(site, seat, visit):
    ann = seat("Ann")
    go(ann, "Players")
    ann.get_by_label("Name", exact=True).fill("Flo")
    press(ann, "Invite")
    expect(ann.locator("#players")).to_contain_text("Flo")
    flo, cy = visit(ann.locator("[name=invitation]").input_value()), seat("Cy")
    expect(flo).to_have_url("/campaigns/moria")

    write(flo, "I [b]leap[/b]. [dice=Jump]d20+4[/dice]")
    jump = site.moria.recorded(1).as_json()
    assert jump["player"] == "Flo" and len(jump["nonce"]) == 32
    expect(cy.locator(".prose b")).to_have_text("leap")
    expect(cy.locator(".astragal-genuine")).to_contain_text(f"Total = {jump['value']}")

    edit(flo, lambda text: text.replace("leap", "vault"))
    press(flo.locator("#thread"), "Preview")
    expect(flo.locator("#thread .preview .astragal-genuine")).to_be_visible()
    press(flo, "Save")
    expect(cy.locator(".prose b")).to_have_text("vault")
    expect(cy.locator(".astragal-genuine")).to_contain_text(f"Total = {jump['value']}")

    edit(flo, lambda text: text.replace("d20+4", "d20+14"))
    press(flo, "Save")
    expect(cy.locator(".mark.altered")).to_be_visible()
    expect(cy.locator(".astragal-altered")).to_contain_text("The roll that was recorded")

    cy.get_by_role("link", name="#1 by Flo").click()
    receipt = cy.get_by_label("The receipt").input_value()
    cy.get_by_role("link", name="Open in the verifier").click()
    forged = receipt.replace("d20+4", "d20+9")
    assert forged != receipt
    for text, verdict in (receipt, "Signatures"), (forged, "Not verified"):
        cy.locator("#text").fill(text)
        cy.locator("#key").fill(site.moria.key)
        press(cy, "Verify")
        expect(cy.locator("#verdict")).to_contain_text(verdict)

    go(ann, "Statistics")
    expect(ann.locator("#statistics")).to_contain_text("Flo has rolled 1 die")
    go(ann, "Records")
    press(ann, "Void")
    ann.get_by_label("Reason").fill("Altered")
    confirm(ann, "Void")
    expect(flo.locator(".mark.void")).to_be_visible()
    with ann.expect_download() as export:
        ann.get_by_role("link", name="Download the export").click()
    assert verify(export.value.path().read_text(encoding="utf-8")).ok
    go(ann, "Players")
    press(ann, "Revoke Flo")
    confirm(ann, "Revoke")
    expect(flo.locator("#live")).to_contain_text("revoked")


@in_both_browsers
def test_no_page_is_wider_than_a_phone(site, seat):
    long = "W" * 64
    site.moria.invite(long)
    site.moria.roll("25d20", player=long, label=long)
    site.moria.save_post("a", f"[code]{long}[/code]{long}[dice={long}]40d6[/dice]", player=long)
    site.moria.set_sheet(f"{long.lower()} = d6")
    site.moria.load_tables(collect({long: f"- {long}\n- b"}, ""))
    site.moria.draw(long, player="Ann", count=2, deck=True, character=long)
    page = seat("Ann", viewport={"width": 320, "height": 600})
    receipt = page.get_by_role("link", name="Receipt #1").get_attribute("href")
    for address, last_to_come in {
        page.url: ".post",
        f"{page.url}/records": ".roll",
        f"{page.url}/statistics": "#statistics table",
        f"{page.url}/players": "#players li",
        f"{page.url}/sheets": ".sheet",
        f"{page.url}/tables?table={long}": ".chances",
        receipt: ".receipt",
        f'/?dice=100d100&dice=d{{"{long}"}}': ".plot",
        "/?dice=d100*10000000000000000": ".plot",
        "/tables": ".rows",
        "/workbench": "#odds svg",
        "/join": "#join",
    }.items():
        open_address(page, address)
        page.wait_for_selector(last_to_come)
        assert page.locator("html").evaluate("html => html.scrollWidth - html.clientWidth") == 0, (
            address
        )


def test_each_menu_is_one_line_on_a_phone(seat):
    page = seat("Ann")
    middles = """links => links.map((link) => link.getBoundingClientRect())
        .map(({top, bottom}) => (top + bottom) / 2)"""
    for width in range(320, 700, 23):
        page.set_viewport_size({"width": width, "height": 600})
        for menu in ".masthead a", "#campaign nav a", "#composer .tools button":
            heights = page.locator(menu).evaluate_all(middles)
            assert max(heights) - min(heights) < 5, (menu, width)


def test_the_calculator_takes_a_game_and_saved_rolls(visit):
    page = visit("/?dice=d20ro1&dialect=rpgcrossing")
    expect(page.locator("#warning-0")).to_contain_text("reroll")
    page.get_by_label("Dialect").select_option("native")
    page.get_by_label("Game").select_option("blades")
    expect(page.locator("#game-rolls")).to_contain_text("resist(2)")
    page.get_by_text("Your saved rolls").click()
    page.locator("[name=sheet]").fill("prowess = 2\nendure = resist(prowess)")
    page.get_by_label("Dice 1", exact=True).fill("endure")
    expect(page.locator("#caption-0")).to_contain_text("From -1 to 5")
    expect(page.locator("#warning-0")).to_be_hidden()
    shared = visit(page.url)
    expect(shared.locator("#caption-0")).to_contain_text("From -1 to 5")
    press(shared, "Roll")
    expect(shared.locator("#rolled .reading")).to_contain_text("endure")
