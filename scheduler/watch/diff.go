package watch

import (
	"slices"
	"sort"
)

// maxDiffDepth bounds the work at this many passes over the input.
const maxDiffDepth = 8

// span is the items from one index up to another.
type span struct{ from, to int }

func (s span) size() int { return s.to - s.from }

// hunk says that some old items gave way to some new ones. Either span may be empty.
type hunk struct{ old, now span }

// diff is a patience diff: it aligns items that occur once on each side, then does the same between
// them. It takes O(n log n) time however different the sides are.
func diff[T comparable](old, now []T) []hunk {
	return appendHunks(nil, old, now, hunk{span{0, len(old)}, span{0, len(now)}}, maxDiffDepth)
}

func appendHunks[T comparable](hunks []hunk, old, now []T, h hunk, depth int) []hunk {
	for h.old.size() > 0 && h.now.size() > 0 && old[h.old.from] == now[h.now.from] {
		h.old.from++
		h.now.from++
	}
	for h.old.size() > 0 && h.now.size() > 0 && old[h.old.to-1] == now[h.now.to-1] {
		h.old.to--
		h.now.to--
	}
	if h.old.size()+h.now.size() == 0 {
		return hunks
	}
	var anchors []anchor
	if depth > 0 && h.old.size() > 0 && h.now.size() > 0 {
		anchors = inOrder(uniquePairs(old, now, h))
	}
	if len(anchors) == 0 {
		return append(hunks, h)
	}
	for _, a := range append(anchors, anchor{h.old.to, h.now.to}) {
		hunks = appendHunks(hunks, old, now, hunk{span{h.old.from, a.old}, span{h.now.from, a.now}}, depth-1)
		h.old.from, h.now.from = a.old+1, a.now+1
	}
	return hunks
}

// anchor is one item's index on each side.
type anchor struct{ old, now int }

// uniquePairs returns, in their new order, the items that occur once on each side of a hunk.
func uniquePairs[T comparable](old, now []T, h hunk) []anchor {
	type tally struct{ inOld, inNow, oldIndex int }
	tallies := make(map[T]tally, h.old.size())
	for i := h.old.from; i < h.old.to; i++ {
		tallies[old[i]] = tally{inOld: tallies[old[i]].inOld + 1, oldIndex: i}
	}
	for _, item := range now[h.now.from:h.now.to] {
		if t, ok := tallies[item]; ok {
			t.inNow++
			tallies[item] = t
		}
	}
	var pairs []anchor
	for i := h.now.from; i < h.now.to; i++ {
		if t := tallies[now[i]]; t.inOld == 1 && t.inNow == 1 {
			pairs = append(pairs, anchor{t.oldIndex, i})
		}
	}
	return pairs
}

// inOrder returns the longest series of pairs that is in order on the old side too.
func inOrder(pairs []anchor) []anchor {
	var ends []int // for each length, the pair that ends the best series of that length
	previous := make([]int, len(pairs))
	for i, pair := range pairs {
		length := sort.Search(len(ends), func(k int) bool { return pairs[ends[k]].old > pair.old })
		if length > 0 {
			previous[i] = ends[length-1]
		}
		if length == len(ends) {
			ends = append(ends, i)
		}
		ends[length] = i
	}
	var series []anchor
	for len(series) < len(ends) {
		last := &ends[len(ends)-1]
		series, *last = append(series, pairs[*last]), previous[*last]
	}
	slices.Reverse(series)
	return series
}
