"""The names that a user gives to nodes, prefixes, columns and results, for those of the model."""

import re
import string

MODEL_NAME = re.compile(r"\bn\d+_\w+")
# fmt: off
SQL_WORDS = [
    "select", "from", "where", "group", "order", "by", "user", "table", "end", "case", "left",
    "limit", "default", "null", "true", "date", "timestamp", "count", "sum", "year", "interval",
    "as", "in", "is", "on", "or", "to", "do", "no", "all", "row", "filter", "values", "position",
]
WORDS = [
    "id", "ids", "key", "ts", "at", "n", "amount", "amounts", "amount1", "amount_1", "price", "qty",
    "total", "subtotal", "status", "name", "customer_id", "order_id", "created_at", "updated_at",
    "type", "path", "source", "label", "x_sum", "_hidden",
    "the_amount_that_was_paid_in_the_end_a", "the_amount_that_was_paid_in_the_end_b",
]
MIXED_CASE = [
    "ID", "Amount", "orderId", "CustomerID", "createdAt", "TOTAL", "Qty", "Unit_Price", "X", "Y",
    "A1", "a2", "A3", "isNew", "SKU", "eTag", "Lat", "LON", "Name", "zipCode",
]
UNICODE = [
    "größe", "grösse", "é", "è", "ê", "año", "ano", "金额", "金額", "日期", "цена", "цены", "Δt",
    "µ", "naïve", "Straße", "ñ", "ação", "số", "数量",
]
PUNCTUATED = [
    "unit price", "Order Date", "Total (USD)", "e-mail", "50%", "1st", "2nd", "2024", "o'clock",
    "a b", "a c", "size/kg", "#", "is new?", "a,b", "x:y", 'say "x"', "$ paid", "p&l", "[note]",
]
NODES = [
    "customers", "orders", "order", "order_items", "Items", "user", "select", "a", "b", "t1", "t2",
    "t3", "événements", "注文", "line items", "web-log", "cuts", "spine", "orders_source",
]
PREFIXES = [
    "a", "b", "c", "o", "p", "X", "t1", "t2", "ord", "order", "orders", "order_item", "Cust",
    "user", "select", "_", "a_b",
]
# fmt: on
POOLS = [WORDS, MIXED_CASE, UNICODE, PUNCTUATED, SQL_WORDS]
RESERVED = {"cut_date", "known", "spine_row", "source_row"}


def folded(name):
    """Names that are the same in this form mean one column in a header."""
    return re.sub("[ -]", "_", name.lower())


def draw_series(rng, count):
    """Names that differ in their last character or two, as in c4, c5, c6."""
    stem = rng.choice([*"ccxvVfakq", "", "col", "feature_", "é"])
    if stem and rng.random() < 0.7:
        first = rng.choice([0, 1])
        return [f"{stem}{number}" for number in range(first, first + count)]
    return [stem + letter for letter in string.ascii_lowercase[:count]]


def draw_names(rng, count):
    """Distinct names, mostly of one style. The first names of a series are the most alike."""
    style = rng.random()
    if style < 0.45 and count <= len(string.ascii_lowercase):
        return draw_series(rng, count)
    pools = rng.sample(POOLS, 1 if style < 0.7 and count <= 20 else 3)
    return rng.sample(list({folded(name): name for pool in pools for name in pool}.values()), count)


def stem_of(name):
    """What follows is added by the engine or kept, as in f0_7d, v2_sum and v1_id."""
    return name.partition("_")[0]


def own_names(node):
    return [*node.columns, *node.annotations, *node.late_annotations]


def result_names(node):
    return [each.column.name.removeprefix(node.full("")) for each in node.features + node.labels]


class PlainNaming:
    """Keeps the model's names, and says everything in its longest form."""

    def node(self, node):
        return node.name

    def prefix(self, node):
        return node.name

    def bare(self, node, name):
        return name

    def output(self, name):
        return name

    def sql(self, node, text):
        return text

    def alias(self, node, name):
        return name

    def shorten(self, items):
        return items

    def shuffle(self, items):
        return items

    def says_default(self):
        return True


class Naming:
    """Random names, and a random one of the spellings that a graph file allows."""

    def __init__(self, rng, model):
        self.rng, self.model = rng, model
        self.nodes = dict(zip(model.nodes, rng.sample(NODES, model.count), strict=True))
        while True:
            self.prefixes = dict(zip(model.nodes, rng.sample(PREFIXES, model.count), strict=True))
            self.stems = {node: self.draw_stems(node) for node in model.nodes}
            if self.is_unambiguous():
                break
        for node in model.nodes:
            self.name_a_feature_after_a_column(node)
        self.outputs = {
            node.full(name): f"{self.prefix(node)}_{self.bare(node, name)}"
            for node in model.nodes
            for name in own_names(node) + result_names(node)
        }

    def draw_stems(self, node):
        results = [each.name for each in node.features + node.labels if each.ours]
        # The values come first, since they are the columns that fragments read side by side.
        stems = list(dict.fromkeys(map(stem_of, [*node.values, *own_names(node), *results])))
        while True:
            names = draw_names(self.rng, len(stems))
            if not (node.is_automatic and any(re.search("(^|_)id$", name) for name in names)):
                return dict(zip(stems, names, strict=True))

    def is_unambiguous(self):
        pairs = [
            (folded(self.prefix(node)), folded(self.bare(node, name)))
            for node in self.model.nodes
            for name in own_names(node) + result_names(node)
        ]
        full = {f"{prefix}_{bare}" for prefix, bare in pairs}
        return len(full) == len(pairs) and not full & (RESERVED | {bare for _, bare in pairs})

    def name_a_feature_after_a_column(self, node):
        """As in `sum(amount) as amount`."""
        stems = self.stems[node]
        if "f0" in stems and "v0" in stems and not node.is_automatic and self.rng.random() < 0.2:
            stems["f0"] = stems["v0"]

    def node(self, node):
        return self.nodes[node]

    def prefix(self, node):
        return self.prefixes[node]

    def bare(self, node, name):
        stem = stem_of(name)
        return self.stems[node].get(stem, stem) + name[len(stem) :]

    def output(self, name):
        """What an export calls one of the model's columns."""
        return self.outputs.get(name, name)

    def renamed(self, rows):
        return [{self.output(name): value for name, value in row.items()} for row in rows]

    def identifier(self, name, may_change_case):
        is_plain = re.fullmatch(r"[^\W\d]\w*", name) and name.lower() not in SQL_WORDS
        if not is_plain or self.rng.random() < 0.1 or not (may_change_case or name.islower()):
            return '"' + name.replace('"', '""') + '"'
        is_loud = may_change_case and name.isascii() and self.rng.random() < 0.1
        return name.upper() if is_loud else name

    def sql(self, node, text):
        """A node's fragment may leave the prefix off its own columns."""

        def spell(match):
            own = match[0].removeprefix(node.full(""))
            is_bare = own in own_names(node) and self.rng.random() < 0.8
            return self.identifier(self.bare(node, own) if is_bare else self.output(match[0]), True)

        return MODEL_NAME.sub(spell, text)

    def alias(self, node, name):
        return self.identifier(self.bare(node, name), False)

    def shorten(self, items):
        is_one_word = len(items) == 1 and isinstance(items[0], str)
        return items[0] if is_one_word and self.rng.random() < 0.7 else items

    def shuffle(self, items):
        return self.rng.sample(items, len(items))

    def says_default(self):
        return self.rng.random() < 0.25
