package scheduler

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLedgerKnowsAKeyHoweverItIsTracked(t *testing.T) {
	l := ledger{}.with([]string{"https://news.example/story?id=7&utm_source=mail", "issue-12"})

	same := []string{"https://news.example/story?id=7", "https://news.example/story?utm_medium=x&id=7&fbclid=1", " issue-12 "}
	assert.Equal(t, same, l.known(same))
	assert.Empty(t, l.known([]string{"https://news.example/story?id=8", "issue-1", "issue-12 = closed"}))
}

func TestLedgerKeepsOnlyAnItemsLatestState(t *testing.T) {
	first := ledger{}.with([]string{"kettle = 49 EUR", "toaster = 49 EUR"})
	second := first.with([]string{"kettle = 39 EUR"})

	keys := []string{"kettle = 49 EUR", "kettle = 39 EUR", "toaster = 49 EUR"}
	assert.Equal(t, keys[1:], second.known(keys))
	assert.Equal(t, []string{keys[0], keys[2]}, first.known(keys), "the ledger before is unchanged, for a run that fails")
}

func TestLedgerIsBoundedAndKeepsWhatIsStillSeen(t *testing.T) {
	l := ledger{}.with([]string{"forgotten", "evergreen"})
	for day := range 30 {
		keys := []string{"evergreen"}
		for story := range 100 {
			keys = append(keys, fmt.Sprint(day, "/", story, strings.Repeat("long", 100)))
		}
		l = l.with(keys)
	}

	assert.Len(t, l, ledgerSize)
	assert.Less(t, len(mustJSON(l)), 50_000)
	assert.Equal(t, []string{"evergreen"}, l.known([]string{"forgotten", "evergreen"}))
}
