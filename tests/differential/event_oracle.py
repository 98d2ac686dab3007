"""What the rows of an event graph must be: those of a snapshot at each event's own date."""

from collections import Counter

from tests.differential.oracle import Oracle, all_of


def settled(parent, records):
    """One row for each primary key: the last record's values, in the first one's place."""
    return list({tuple(map(each.get, parent.key)): each for each in records}.values())


def listed(places):
    return f"({', '.join(map(str, [-1, *places]))})"


class EventOracle(Oracle):
    def __init__(self, model, records, complete_until):
        super().__init__(model, records, complete_until)
        self.stored_events = settled(self.parent, records[self.parent.name])

    def table(self, node, records):
        return super().table(node, self.events if node.holds_events else records)

    def entities(self):
        parent = self.parent
        own = (
            f"{parent.full('ts')} = cut_date and {parent.full('position')} in {listed(self.asked)}"
        )
        return (
            f"(from {self.stored(parent, 'cut_date')} where {all_of([own, *self.stands(parent)])})"
        )

    def feature_rows(self, node):
        rows = super().feature_rows(node)
        if not node.holds_events:
            return rows
        is_tie = f"{node.full('ts')} = cut_date"
        is_later = f"{node.full('position')} in {listed(self.later)}"
        return f"(from {rows} where not ({is_tie} and {is_later}))"

    def rows_of(self, events, asked):
        """`asked` has the places of some of the events, of which no two share a date."""
        self.events, self.asked = events, asked
        turns = {events[place]["ts"]: place for place in asked}
        self.later = [
            place for place, each in enumerate(events) if place > turns.get(each["ts"], len(events))
        ]
        return self.rows(sorted(turns))

    def all_rows(self):
        """Unfiltered, each with its FACTS."""
        events, seen, groups = self.stored_events, Counter(), {}
        for place, event in enumerate(events):
            groups.setdefault(seen[event["ts"]], []).append(place)
            seen[event["ts"]] += 1
        return [row for asked in groups.values() for row in self.rows_of(events, asked)]

    def rows_of_request(self, request):
        events = settled(self.parent, [*self.stored_events, request])
        return self.rows_of(events, [next(i for i, each in enumerate(events) if each is request)])
