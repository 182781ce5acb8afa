"""What a payment provider saw, and the rules that it must obey. It knows nothing of histories or of the framework."""

from collections import Counter, defaultdict

from tests.swflet.flow.simulation.ledger import require


class Ledger:
    def __init__(self):
        self.counts = Counter()
        self._owners = {}  # of each key
        self._taken = defaultdict(list)  # the keys that have had an effect, by step
        self._current = {}  # the key of each charge's latest attempt
        self._recorded = {}  # the results that the service has acknowledged, by step
        self._permitted = set()  # the charges that the operator has named since they last ran
        self._started_afresh = set()  # those in children that the operator had start from nothing

    def note_attempt(self, name, key, *, has_effect):
        """Checks an attempt, and returns its result."""
        self.counts["attempts"] += 1
        require(self._owners.setdefault(key, name) == name, f"{name} has the key of {self._owners[key]}")
        if name.startswith("charge"):
            is_permitted = name in self._permitted
            require(is_permitted or name not in self._recorded, f"{name} had succeeded, and ran again unnamed")
            if name not in self._started_afresh:
                is_redone = is_permitted and name in self._recorded
                require(
                    is_redone == (key != self._current.get(name, key)),
                    f"{name} changed its key, or was redone and did not",
                )
            self._current[name] = key
            self._permitted.discard(name)
            self._recorded.pop(name, None)
        if has_effect and key not in self._taken[name]:
            self._taken[name].append(key)
        return f"{name} {key}"

    def note_recorded(self, result):
        self._recorded[result.split()[0]] = result

    def refunded(self):
        """Returns the charges that have been paid back, and that the operator has not yet had redone."""
        names = [name for name in self._taken if name.startswith("charge") and name not in self._permitted]
        return {name for name in names if name in self._recorded and self._balance(name) <= 0}

    def permit(self, names, *, afresh=()):
        self._permitted |= {*names, *afresh}
        self._started_afresh |= set(afresh)

    def judge(self, charges, results):
        """Checks a completed run: each charge stands once, and the workflow has its latest result."""
        require(
            results == {name: self._recorded.get(name) for name in charges},
            f"The results are not the latest: {results}",
        )
        for name in set(charges) - self._started_afresh:
            require(self._balance(name) == 1, f"{name} stands {self._balance(name)} times")

    def _balance(self, charge):
        return len(self._taken[charge]) - len(self._taken[charge.replace("charge", "refund")])
