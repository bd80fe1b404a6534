"""Quinlan's choice of a test, by information gain or gain ratio, and the tree that it grows."""

import math
from typing import NamedTuple

import numpy as np

from plainly.arrays import Array, Floats, Ints
from plainly.limits import DEEPEST
from plainly.search.entropy import NATS_PER_BIT, bits, n_log_n
from plainly.search.jit import Record, inner, kernel, signed
from plainly.search.trees.growth import DONE, ROW_BITS, SPREAD, Growth, divide, following, row_of, sprout
from plainly.search.vectors import add, clear, sum_of

BLANK_RANK = 2**31 - 1  # in a sorted lane, an entry's high bits are the rank of its value
LISTABLE = 63  # a subset is a mask, and so can list only the first categories
TIE = 1e-6  # gains and weights that differ by less are equal
NEARLY_AVERAGE = 1e-3
SIDE_SHARE, LARGEST_LEAST_SIDE = 0.1, 25.0  # a threshold cuts off a tenth of a class's fair share
FEW_CLASSES = 8  # with more, a running entropy is quicker than a look at every class for each cut
WORK_BETWEEN_PAUSES = 20_000_000  # cells; a pause lets Ctrl-C be noticed

OFFER = np.dtype([("gain", "f8"), ("ratio", "f8"), ("threshold", "f8"), ("mask", "i8")])
NO_OFFER = -1.0


class Splitter(NamedTuple):
    cells: Floats  # columns x rows: numbers or category codes, NaN for a blank
    widths: Ints  # how many categories; 0 for a number
    lane_of: Ints  # for a number
    averaged: Ints  # whether the column's gain counts toward the average
    min_rows: float
    by_ratio: bool  # C4.5's gain ratio and its guards, or else ID3's plain gain
    subsets: bool
    table: Floats  # n log n of the whole numbers
    bags: Floats  # categories x classes; all but the filled ones are zero
    filled: Ints  # how many bags hold rows, and then which
    sides: Floats  # 3 x classes
    offers: Array  # by column


@inner
def _make_offer(splitter: Splitter, j: int, saved: float, sizes: float, known: float, total: float) -> None:
    """`saved` is in bits over all rows, and `sizes` the branches' sum of n log n. Blanks are a branch too."""
    split = n_log_n(splitter.table, total) - sizes - n_log_n(splitter.table, total - known)
    splitter.offers[j].gain = saved / total
    splitter.offers[j].ratio = saved / split if split > TIE else 0.0


@inner
def _offer_two_sides(
    splitter: Splitter, j: int, saved: float, tries: int, left: float, known: float, total: float
) -> None:
    # Release 8's correction: saying which of the cuts was picked takes bits too.
    saved -= math.log2(tries) if splitter.by_ratio and tries else 0.0
    if saved > TIE * total:
        sizes = n_log_n(splitter.table, left) + n_log_n(splitter.table, known - left)
        _make_offer(splitter, j, saved, sizes, known, total)


@inner
def _offer_threshold(splitter: Splitter, growth: Growth, n: int, j: int) -> None:
    node, table, y, weight_of = growth.nodes[n], splitter.table, growth.targets.y, growth.weight_of
    lane = growth.lanes[splitter.lane_of[j], node.start : node.end]
    passed, counts = splitter.sides[0], splitter.sides[1]
    for k in range(len(counts)):
        passed[k], counts[k] = 0.0, growth.counts[n, k]
    end, known = len(lane), node.weight
    while end and lane[end - 1] >> ROW_BITS == BLANK_RANK:
        end -= 1
        counts[y[row_of(lane[end])]] -= weight_of[row_of(lane[end])]
        known -= weight_of[row_of(lane[end])]
    usual = min(SIDE_SHARE * known / len(counts), LARGEST_LEAST_SIDE) if splitter.by_ratio else 0.0
    least = max(splitter.min_rows, usual) - TIE
    before, margin = bits(table, counts), TIE * node.weight
    best, best_at, best_left, left, tries = 0.0, 0, 0.0, 0.0, 0
    inverses, worthwhile = splitter.sides[2], 0.0
    for k in range(len(counts)):
        inverses[k] = 1 / counts[k] if counts[k] > TIE else 0.0
    stride, hopeless_until = known * math.sqrt(_greatest(inverses)), 0.0
    is_many, of_classes = len(counts) > FEW_CLASSES, n_log_n(table, known) - before
    for i in range(1, end):
        entry, next_entry = lane[np.uint64(i - 1)], lane[np.uint64(i)]
        own, weight = np.uint32(y[row_of(entry)]), weight_of[row_of(entry)]
        if is_many:
            of_classes += _both_sides(table, passed[own] + weight, counts[own])
            of_classes -= _both_sides(table, passed[own], counts[own])
        passed[own] += weight
        left += weight
        if entry >> ROW_BITS == next_entry >> ROW_BITS or min(left, known - left) < least:
            continue
        tries += 1
        if splitter.by_ratio and tries & (tries - 1) == 0:
            worthwhile = math.log2(tries)  # the correction for picking a cut will take at least this
        if left < hopeless_until:
            continue
        if is_many:
            saved = before - _both_sides(table, left, known) + of_classes
        else:
            # Chi-square, which needs no logarithms, is never less than the gain in nats.
            spread = 0.0
            for k in range(len(counts)):
                spread += (passed[k] * known - counts[k] * left) ** 2 * inverses[k]
            needed = NATS_PER_BIT * max(best, worthwhile) * left * (known - left)
            if spread < needed:
                # Each unit of weight raises the root of `spread` by at most `stride`, and lowers that of
                # `needed` by at most its share of what is ahead. No cut can win before the two meet.
                bar = math.sqrt(needed)
                hopeless_until = left + (bar - math.sqrt(spread)) / (stride + bar / (known - left))
                continue
            saved = before - _bits_after(table, passed, counts, left, known)
        if saved > best + margin:
            best, best_at, best_left = saved, i, left
    if best_at:
        low, high = splitter.cells[j, row_of(lane[best_at - 1])], splitter.cells[j, row_of(lane[best_at])]
        middle = low / 2 + high / 2
        splitter.offers[j].threshold = middle if low <= middle < high else low
        _offer_two_sides(splitter, j, best, tries, best_left, known, node.weight)


@inner
def _greatest(values: Floats) -> float:
    most = 0.0
    for value in values:
        most = max(most, value)
    return most


@inner
def _both_sides(table: Floats, passed: float, count: float) -> float:
    """The sum of n log n over the two sides of a cut."""
    return n_log_n(table, passed) + n_log_n(table, count - passed)


@inner
def _bits_after(table: Floats, passed: Floats, counts: Floats, left: float, known: float) -> float:
    after = _both_sides(table, left, known)
    for k in range(len(counts)):
        after -= _both_sides(table, passed[k], counts[k])
    return after


@inner
def _fill_bags(splitter: Splitter, growth: Growth, node: Record, j: int) -> float:
    """Counts the classes in each category, with its weight in the last column. Gives the known weight."""
    bags, filled, counts, cells = splitter.bags, splitter.filled, splitter.sides[1], splitter.cells[j]
    for b in filled[1 : filled[0] + 1]:
        clear(bags[b])
    used, last = 0, np.uint32(len(counts))
    for entry in growth.lanes[0, node.start : node.end]:
        row = row_of(entry)
        weight = growth.weight_of[row]
        if cells[row] == cells[row] and weight > 0:
            code = np.uint32(cells[row])
            if bags[code, last] == 0:
                used += 1
                filled[used] = code
            bags[code, np.uint32(growth.targets.y[row])] += weight
            bags[code, last] += weight
    filled[0] = used
    clear(counts)
    for b in filled[1 : used + 1]:
        add(counts, bags[b])
    return sum_of(counts)


@inner
def _offer_branches(splitter: Splitter, j: int, known: float, total: float) -> None:
    saved, sizes, large = bits(splitter.table, splitter.sides[1]), 0.0, 0
    for b in splitter.filled[1 : splitter.filled[0] + 1]:
        bag = splitter.bags[b]
        saved -= bits(splitter.table, bag[:-1])
        sizes += n_log_n(splitter.table, bag[-1])
        large += bag[-1] >= splitter.min_rows - TIE
    if large >= 2:
        _make_offer(splitter, j, saved if saved > TIE else 0.0, sizes, known, total)


@inner
def _offer_subset(splitter: Splitter, j: int, known: float, total: float) -> None:
    """Categories join the subset in the order of each class's share, which is exact for two classes."""
    bags = splitter.bags[: min(LISTABLE, splitter.widths[j])]
    passed, counts = splitter.sides[0], splitter.sides[1]
    before, best, best_left, tries = bits(splitter.table, counts), 0.0, 0.0, 0
    for lead in range(len(counts)):
        clear(passed)
        mask, left, cuts = signed(0), 0.0, 0
        for _ in range(len(bags) if counts[lead] > 0 else 0):
            b = _richest(bags, mask, lead)
            if b < 0:
                break
            mask, left = mask | 1 << b, left + bags[b, -1]
            add(passed, bags[b])
            if min(left, known - left) >= splitter.min_rows - TIE:
                saved, cuts = before - _bits_after(splitter.table, passed, counts, left, known), cuts + 1
                if saved > best + TIE:
                    best, best_left, splitter.offers[j].mask = saved, left, mask
        tries = max(tries, cuts)
    _offer_two_sides(splitter, j, best, tries, best_left, known, total)


@inner
def _richest(bags: Floats, taken: int, k: int) -> int:
    best, share = -1, -1.0
    for b in range(len(bags)):
        if bags[b, -1] > 0 and not taken >> b & 1 and bags[b, k] / bags[b, -1] > share:
            best, share = b, bags[b, k] / bags[b, -1]
    return best


@inner
def _best_column(splitter: Splitter, growth: Growth, n: int) -> int:
    """Of the tests with at least average gain, the one with the best ratio; -1 if none gains."""
    node, gains, offered = growth.nodes[n], 0.0, 0
    for i in range(node.start, node.end):
        growth.weight_of[row_of(growth.lanes[0, i])] = growth.weights[i]
    for j in range(len(splitter.offers)):
        offer = splitter.offers[j]
        offer.gain, offer.mask = NO_OFFER, 0
        if not splitter.widths[j]:
            _offer_threshold(splitter, growth, n, j)
        elif splitter.subsets:
            _offer_subset(splitter, j, _fill_bags(splitter, growth, node, j), node.weight)
        else:
            _offer_branches(splitter, j, _fill_bags(splitter, growth, node, j), node.weight)
        if offer.gain != NO_OFFER and splitter.averaged[j]:
            gains, offered = gains + offer.gain, offered + 1
    best, best_merit = -1, 0.0
    for j in range(len(splitter.offers)):
        offer = splitter.offers[j]
        merit = offer.ratio if splitter.by_ratio else offer.gain
        eligible = not splitter.by_ratio or (offered > 0 and offer.gain >= gains / offered - NEARLY_AVERAGE)
        if offer.gain != NO_OFFER and eligible and merit > best_merit + TIE:
            best, best_merit = j, merit
    return best


@inner
def errors(counts: Floats) -> float:
    return sum_of(counts) - _greatest(counts)


@inner
def send_down(splitter: Splitter, growth: Growth, n: int, at: int, lanes: int) -> bool:
    """Divides a node by its test, with each blank spread over the branches."""
    node = growth.nodes[n]
    cells, is_number = splitter.cells[node.feature], splitter.widths[node.feature] == 0
    for entry in growth.lanes[0, node.start : node.end]:
        cell = cells[row_of(entry)]
        if cell != cell:
            branch = SPREAD
        elif is_number:
            branch = signed(cell > node.threshold)
        else:
            branch = 1 - (node.mask >> min(signed(cell), LISTABLE) & 1) if node.mask else signed(cell)
        growth.branch[row_of(entry)] = branch
    return divide(growth, n, at, lanes)


@kernel
def expand(splitter: Splitter, growth: Growth, n: int, at: int) -> bool:
    """Splits a leaf if any test gains, with the children's rows from `at` on. False if there is no room."""
    node = growth.nodes[n]
    node.branches = 0
    if node.weight < 2 * splitter.min_rows - TIE or errors(growth.counts[n]) < TIE or node.depth == DEEPEST:
        return True
    j = _best_column(splitter, growth, n)
    if j < 0:
        return True
    node.feature, node.threshold, node.mask = j, splitter.offers[j].threshold, splitter.offers[j].mask
    branches = splitter.widths[j] if splitter.widths[j] and not splitter.subsets else 2
    if not sprout(growth, n, branches):
        return False
    if send_down(splitter, growth, n, at, len(growth.lanes)):
        return True
    growth.used[0] -= branches
    return False


@kernel
def grow(splitter: Splitter, growth: Growth, n: int) -> int:
    """A step for `visit_all`."""
    work = 0
    while n != DONE and work < WORK_BETWEEN_PAUSES:
        node = growth.nodes[n]
        work += (node.end - node.start) * len(splitter.cells)
        if not expand(splitter, growth, n, node.start):
            break
        n = following(growth.nodes, n, signed(0))
    return n
