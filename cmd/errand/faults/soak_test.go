//go:build linux

package faults

import (
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const soakSamples = 240

// gauges are what must stay flat, each with the growth that still counts as noise.
var gauges = []struct {
	metric      string
	unit, noise float64
}{
	{"go_goroutines", 1, 10},
	{"go_memstats_heap_inuse_bytes", 1 << 20, 2},
	{"process_resident_memory_bytes", 1 << 20, 6},
}

// TestSoak compares the last quarter of a long, mixed load with the second, when caches are warm.
func TestSoak(t *testing.T) {
	if *soak == 0 {
		t.Skip("pass -soak 1h to run this test")
	}
	onBoth(t, func(w *world) {
		l := w.startLoad(*jobCount)
		w.weather.set(mishapChance)
		token := w.errand("token")
		pages := map[*node][]string{}
		for range soakSamples {
			time.Sleep(*soak / soakSamples)
			for _, n := range w.nodes {
				pages[n] = append(pages[n], n.metrics(token))
			}
		}
		for _, n := range w.nodes {
			for _, gauge := range gauges {
				var medians []float64
				for quarter := range slices.Chunk(pages[n], soakSamples/4) {
					medians = append(medians, median(w.t, quarter, gauge.metric)/gauge.unit)
				}
				w.t.Logf("node %d, median of each quarter, bytes in MiB: %s %.1f", n.number, gauge.metric, medians)
				assert.LessOrEqual(w.t, medians[3], medians[1]+gauge.noise, "%s grows on node %d", gauge.metric, n.number)
			}
		}
		l.finish()
		l.check()
	})
}

func (n *node) metrics(token string) (page string) {
	until(n.w.t, "a node's metrics", func() bool {
		n.requireAlive()
		request, _ := http.NewRequest(http.MethodGet, "http://"+n.serves()+"/metrics", nil)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := n.w.client.Do(request)
		if err != nil {
			return false
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		page = string(body)
		return err == nil && response.StatusCode == http.StatusOK
	})
	return page
}

func median(t *testing.T, pages []string, metric string) float64 {
	line := regexp.MustCompile(`(?m)^` + metric + ` (\S+)$`)
	var values []float64
	for _, page := range pages {
		found := line.FindStringSubmatch(page)
		require.NotNil(t, found, "/metrics lacks %s", metric)
		value, err := strconv.ParseFloat(found[1], 64)
		require.NoError(t, err)
		values = append(values, value)
	}
	slices.Sort(values)
	return values[len(values)/2]
}
