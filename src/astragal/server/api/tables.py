"""A campaign's tables, decks and hands. To a player, a hidden table does not exist."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import Base64Bytes, BaseModel, Field, StrictBool

from astragal.base.errors import DiceError
from astragal.base.shapes import FractionJson
from astragal.ledger.errors import Forbidden
from astragal.ledger.tables import hands
from astragal.server import jobs
from astragal.server.access import Caller, actor_for, reader_for
from astragal.server.api.bodies import FEW, Body, Names
from astragal.server.api.routing import As, api_router
from astragal.tables.collection import TableCollection
from astragal.tables.files import Choice
from astragal.tables.loading import collect

router = api_router()


class ListedTable(BaseModel):
    name: str
    public: bool
    rows: int
    left: int = Field(description="The cards of a deck that have not been dealt.")
    packaged: bool = Field(description="Whether it is one of the decks that every campaign has.")
    deck: bool
    out: int = Field(description="The cards that have been dealt.")


class Tables(BaseModel):
    tables: list[ListedTable]


@router.get("/tables")
def tables(caller: Caller, reader: As = None) -> Tables:
    """The tables and decks that the reader may read and draw from."""
    found = caller.campaign.table_infos(reader=reader_for(caller, reader))
    return Tables(tables=[ListedTable(**table._asdict()) for table in found])


class Upload(Body):
    """A text file, or the bytes of a workbook."""

    name: str = Field(max_length=1000, description="A suffix such as .csv tells its form.")
    text: str = ""
    data: Base64Bytes | None = None

    def content(self) -> str | bytes | DiceError:
        if self.data is None:
            return self.text
        if self.name.lower().endswith(".xls"):  # which cannot be measured before it is read
            return DiceError("Save this workbook as .xlsx, or use the astragal command.")
        return self.data


class TableChoice(Body):
    """How to read a table that is in doubt. A refusal offers these, as `choices`."""

    odds_column: str | None = Field(None, description='A header, a number from 1, or "none".')
    header: StrictBool | None = Field(None, description="Whether the first row is a header.")
    roll: str | None = Field(None, description="For keys that do not name theirs.")
    table: str = Field("", description="As a refusal gave it. Without it, any table in doubt.")


class TableFiles(Body):
    files: list[Upload] = Field(min_length=1)
    choices: Annotated[list[TableChoice], FEW] = Field([])

    def read(self) -> TableCollection:
        place = self.files[0].name if len(self.files) == 1 else "These files"
        contents = {upload.name: upload.content() for upload in self.files}
        choices = [Choice(**dict(choice)) for choice in self.choices]
        return collect(contents, place, limits=jobs.LIMITS, choices=choices)


class LoadRequest(TableFiles):
    files: Annotated[list[Upload], FEW, Field(min_length=1)]
    public: StrictBool = Field(False, description="Whether players may read them and draw.")
    deck: StrictBool = Field(False, description="Whether what is drawn stays out until a shuffle.")
    replace: StrictBool = Field(True, description="If false, new rows for a table are a 409.")


class LoadedTables(BaseModel):
    names: list[str]
    warnings: list[str]


@router.post("/tables")
def load_tables(body: LoadRequest, caller: Caller, by: As = None) -> LoadedTables:
    """For a game master. Unless `replace` is false, each takes the place of any of its name."""
    if not (reader := reader_for(caller, by)).gm:  # before the work of reading the files
        raise Forbidden("Only a game master loads tables.")
    loaded = caller.campaign.load_tables(
        body.read(), public=body.public, deck=body.deck, replace=body.replace, by=reader
    )
    return LoadedTables(names=loaded.names, warnings=loaded.warnings)


class Row(BaseModel):
    text: str
    probability: FractionJson
    out: bool


class Rows(BaseModel):
    rows: list[Row]


@router.get("/tables/{table:path}")
def table_rows(table: str, caller: Caller, reader: As = None) -> Rows:
    """A table's rows. A deck's chances are those of the cards that the reader has not seen."""
    rows = caller.campaign.table_rows(table, reader=reader_for(caller, reader))
    return Rows(rows=[Row(text=text, probability=str(p), out=out) for text, p, out in rows])


class TableChange(Body):
    """What is left out stays as it is."""

    public: StrictBool | None = None
    deck: StrictBool | None = None


class ChangedTable(BaseModel):
    warnings: list[str]


@router.patch("/tables/{table:path}")
def change_table(table: str, body: TableChange, caller: Caller, by: As = None) -> ChangedTable:
    """For a game master. A deck cannot be changed while cards are out."""
    warnings = caller.campaign.change_table(table, **dict(body), by=reader_for(caller, by))
    return ChangedTable(warnings=warnings)


@router.delete("/tables/{table:path}")
def remove_table(table: str, caller: Caller, by: As = None) -> Tables:
    """For a game master. Its rows stay in the log, for the draws that were made from it."""
    caller.campaign.remove_table(table, by=reader_for(caller, by))
    return tables(caller, by)


class Card(BaseModel, from_attributes=True):
    id: str = Field(description="Its roll's number and its place in that deal, as in 12.3.")
    deck: str | None
    text: str | None = Field(description="Null if its holder may not see it.")
    shown: bool = Field(description="Whether everyone can see it.")


class Cards(BaseModel):
    cards: list[Card]


class ChosenCards(Body):
    cards: Names = Field(description="Each by its id or its text.", examples=[["12.1"]])


def _cards(cards: Iterable[hands.Card]) -> Cards:
    return Cards(cards=list(map(Card.model_validate, cards)))


@router.get("/hand")
def hand(caller: Caller, reader: As = None) -> Cards:
    """The caller's cards, until each is discarded or its deck is shuffled."""
    return _cards(caller.campaign.hand(reader_for(caller, reader)))


@router.post("/hand/show")
def show_cards(body: ChosenCards, caller: Caller, by: As = None) -> Cards:
    """Show these cards to everyone, for good. They stay in the hand."""
    return _cards(caller.campaign.show_cards(body.cards, player=reader_for(caller, by)))


@router.post("/hand/discard")
def discard(body: ChosenCards, caller: Caller, by: As = None) -> Cards:
    """Give these cards up without showing them. They stay out until a shuffle."""
    return _cards(caller.campaign.discard(body.cards, player=reader_for(caller, by)))


class Shuffle(Body):
    table: str


class Shuffled(BaseModel):
    returned: int = Field(description="How many cards were put back.")


@router.post("/shuffles")
def shuffle(body: Shuffle, caller: Caller, by: As = None) -> Shuffled:
    """For a game master: put a deck's cards back, from every hand too."""
    return Shuffled(returned=caller.campaign.shuffle(body.table, by=actor_for(caller, by)))


class Opened(BaseModel):
    opened: bool


@router.post("/shuffles/open")
def open_shuffle(body: Shuffle, caller: Caller, by: As = None) -> Opened:
    """For a game master: publish the order of the last finished shuffle, with every hand in it."""
    caller.campaign.open_shuffle(body.table, by=actor_for(caller, by))
    return Opened(opened=True)
