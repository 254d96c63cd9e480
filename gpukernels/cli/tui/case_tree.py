"""Choosing cases, one by one or by group."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.widgets import Tree
from textual.widgets.tree import TreeNode

from gpukernels.measure.case import Case, Tier


class CaseTree(Tree[list[Case]]):
    """A node holds the cases under it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "select_cursor", "Pick"),
        Binding("right", "fold(False)", "Open", show=False),
        Binding("left", "fold(True)", "Close", show=False),
        Binding("t", "next_tier", "Tier"),
    ]

    class Changed(Message):
        pass

    def __init__(self, cases: Sequence[Case], chosen: Iterable[Case]) -> None:
        super().__init__("all", sorted(cases, key=lambda case: case.id.split(".")[:2]))
        self.chosen = {case.id for case in chosen}
        self.auto_expand, self.guide_depth = False, 2
        self._names = {self.root: "all"}
        self._tier = Tier.HEADLINE
        self._grow(self.root, depth=0)
        self.root.expand()
        self._relabel()

    def _grow(self, parent: TreeNode[list[Case]], depth: int) -> None:
        """Families, then their groups, then cases."""
        for words, members in groupby(
            parent.data or [], lambda c: c.id.split(".")[depth : depth + 1]
        ):
            cases = list(members)
            if depth == 2 or (depth == 1 and len(cases) == 1):
                for case in cases:
                    name = ".".join(case.id.split(".")[depth:]) or case.id
                    self._names[parent.add_leaf("", [case])] = name
            else:
                node = parent.add("", cases)
                self._names[node] = "".join(words)
                self._grow(node, depth + 1)

    def _relabel(self) -> None:
        for node, name in self._names.items():
            total = len(node.data or [])
            picked = sum(case.id in self.chosen for case in node.data or [])
            mark = "[x]" if picked == total else "[-]" if picked else "[ ]"
            count = f" {picked}/{total}" if node.allow_expand else ""
            node.set_label(Text.assemble(f"{mark} {name}", (count, "dim")))
        self.post_message(self.Changed())

    def on_tree_node_selected(self, event: Tree.NodeSelected[list[Case]]) -> None:
        ids = {case.id for case in event.node.data or []}
        self.chosen = self.chosen - ids if ids <= self.chosen else self.chosen | ids
        self._relabel()

    def action_fold(self, closed: bool) -> None:
        if node := self.cursor_node:
            (node.collapse if closed else node.expand)()

    def action_next_tier(self) -> None:
        self._tier = Tier((self._tier + 1) % len(Tier))
        self.chosen = {case.id for case in self.root.data or [] if case.tier <= self._tier}
        self._relabel()
