"""A campaign's random tables, its decks, and the players' hands."""
