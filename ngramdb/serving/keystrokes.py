"""Answer the keystrokes that arrive together, partly on the event loop and partly in a process.

The model takes most of a keystroke's time, and one Python process can use only one core for it.
"""

import asyncio
import sys
from functools import partial

from ngramdb.errors import NgramdbError
from ngramdb.runtime.pool import cores
from ngramdb.serving.answering import Models, Question, keystroke_replies
from ngramdb.serving.catalogue import Copies
from ngramdb.serving.messages import Reply
from ngramdb.serving.workers import WarmWorker, answer_keystrokes

_FEWEST_TO_SHARE = 3
_HELPERS_SHARE = 0.75  # It gets the larger part, since the loop also reads and writes them all.
_MOST_FOR_HELPER = 32  # So many questions fit into a pipe, so sending them never blocks.
_PATIENCE_SECONDS = 0.5

_Asked = list[tuple[Question, asyncio.Future[Reply]]]


class Keystrokes:
    """Only the loop's thread may use it, but for making and closing it.

    Args:
        models: The models, as this process has opened them.
        copies: Their files, for the helper.
    """

    def __init__(self, models: Models, copies: Copies) -> None:
        self._models = models
        # The loop on Windows cannot watch a pipe.
        is_of_use = cores() > 1 and sys.platform != "win32"
        self._helper = WarmWorker(copies).process if is_of_use else None
        self._is_helper_free = is_of_use
        self._is_retired = False
        self._arrived: _Asked = []
        self._with_helper: _Asked = []

    def ask(self, question: Question) -> asyncio.Future[Reply]:
        """The reply to come, once the loop has read the other requests that are ready."""
        loop = asyncio.get_running_loop()
        if not self._arrived:
            loop.call_soon(self._share_out)
        reply = loop.create_future()
        self._arrived.append((question, reply))
        return reply

    def retire(self) -> None:
        """Answer here what the helper has, and use it no more."""
        self._is_retired = True
        self._take_back()
        if self._helper:
            asyncio.get_running_loop().remove_reader(self._helper.descriptor)

    def close(self) -> None:
        """End the helper. If any question was asked, `retire` must come first."""
        if self._helper:
            self._helper.stop()

    def _share_out(self) -> None:
        asked, self._arrived = self._arrived, []
        if len(asked) >= _FEWEST_TO_SHARE and self._is_helper_free and not self._is_retired:
            share = min(int(len(asked) * _HELPERS_SHARE), _MOST_FOR_HELPER)
            self._hand_over(asked[:share])
            asked = asked[share:]
        self._answer_here(asked)

    def _hand_over(self, asked: _Asked) -> None:
        assert self._helper
        loop = asyncio.get_running_loop()
        self._with_helper, self._is_helper_free = asked, False
        self._patience = loop.call_later(_PATIENCE_SECONDS, self._take_back)
        try:
            self._helper.send(partial(answer_keystrokes, [question for question, _ in asked]))
        except NgramdbError:  # It has ended. All is answered here until the models next change.
            self.retire()
        else:
            loop.add_reader(self._helper.descriptor, self._receive)

    def _receive(self) -> None:
        assert self._helper
        try:
            replies = self._helper.receive()
        except NgramdbError:
            self.retire()
            return
        self._patience.cancel()
        asked, self._with_helper, self._is_helper_free = self._with_helper, [], True
        if asked:  # Otherwise they came too late, and were taken back.
            _settle(asked, replies)

    def _take_back(self) -> None:
        asked, self._with_helper = self._with_helper, []
        if asked:
            self._patience.cancel()
            self._answer_here(asked)

    def _answer_here(self, asked: _Asked) -> None:
        _settle(asked, keystroke_replies([question for question, _ in asked], self._models))


def _settle(asked: _Asked, replies: list[Reply]) -> None:
    for (_, outcome), reply in zip(asked, replies, strict=True):
        if not outcome.cancelled():
            outcome.set_result(reply)
