//go:build unix

package watch

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// shopListing returns product cards of about size bytes in all.
func shopListing(size int, product string) string {
	var page strings.Builder
	for i := 0; page.Len() < size; i++ {
		fmt.Fprintf(&page, `
<article class="product-card grid__item" data-sku="K-%[1]d">
  <a class="product-card__link" href="/products/%[1]d?variant=2"><img src="/img/%[1]d.webp" alt="%[2]s %[1]d" width="320" height="320" loading="lazy"></a>
  <div class="product-card__body">
    <h2 class="product-card__title"><a href="/products/%[1]d">%[2]s %[1]d</a></h2>
    <p class="text-muted">A %[2]s of brushed steel with a <em>cool-touch</em> handle, a washable filter &amp; a two-year guarantee. Model %[1]d ships in 3 days.</p>
    <ul class="specs"><li>1.7 litres</li><li>2200 W</li><li>Reviewed %[3]d minutes ago</li></ul>
    <span class="price"><span class="currency">€</span>%[3]d.99</span> <button type="button" class="btn btn-primary">Add to basket</button>
  </div>
</article>`, i, product, 20+i%40)
	}
	return page.String()
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// benchmarkLooks serves the listings in turn, among tokens that differ each time. Its CPU figure
// includes the server, the garbage collector and decoding the stored baseline.
func benchmarkLooks(b *testing.B, listings ...string) {
	s, served := newSite(b, "text/html; charset=utf-8", ""), 0
	s.handle(func(w http.ResponseWriter, _ *http.Request) {
		served++
		token := time.Now().UnixNano()
		fmt.Fprintf(w, `<!doctype html><title>Shop</title><script nonce="%x">track(%[1]d)</script><nav><a href="/">Home</a></nav>
			<main><div class="ad-slot">Offer %[1]d</div><p>Request ID: %[1]x</p>`, token)
		_, _ = io.WriteString(w, listings[served%len(listings)])
		fmt.Fprintf(w, `</main><footer>%s</footer>`, time.Now())
	})
	_, err := s.observe()
	require.NoError(b, err)
	b.ReportAllocs()
	start := cpuTime(b)
	for b.Loop() {
		look, err := s.observe()
		require.NoError(b, err)
		require.Equal(b, len(listings) > 1, look.Changed)
	}
	b.ReportMetric((cpuTime(b)-start).Seconds()*1000/float64(b.N), "cpu-ms/look")
}

func BenchmarkUnchangedPage200KB(b *testing.B) { benchmarkLooks(b, shopListing(200_000, "Kettle")) }

func BenchmarkUnchangedPage2MB(b *testing.B) { benchmarkLooks(b, shopListing(2_000_000, "Kettle")) }

func BenchmarkWhollyDifferentPage2MB(b *testing.B) {
	benchmarkLooks(b, shopListing(2_000_000, "Kettle"), shopListing(2_000_000, "Toaster"))
}
