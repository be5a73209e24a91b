"""Previewing a post in two halves, so that a server can work out its odds in another process."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from astragal.forum.model import Post
from astragal.ledger.people import People
from astragal.ledger.posts.revisions import Draft, Revision, check_editor
from astragal.ledger.posts.stored import StoredPost
from astragal.ledger.storage.sessions import Sessions


class Previews:
    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions

    def forecaster(self, id: str, draft: Draft) -> Callable[[], Post]:
        with self._revising(id, draft) as revision:
            return revision.forecaster()

    def previewed(self, id: str, draft: Draft, forecast: Post) -> Post:
        with self._revising(id, draft._replace(markup=forecast.markup)) as revision:
            return revision.previewed(forecast)

    @contextmanager
    def _revising(self, id: str, draft: Draft) -> Iterator[Revision]:
        with self._sessions.reading() as session:
            check_editor(post := StoredPost(session, id), draft)
            yield Revision(post, draft, People(session))
