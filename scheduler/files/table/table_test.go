package table

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const sales = `Date,Region,Customer,Qty,Amount
2027-02-26,North,"Müller, GmbH",3,1234.50
2027-03-01,South,Acme,10,0.10
2027-03-02,north,Salt and Pepper,1,-20.25
2027-03-31 18:30,South,Acme,2,0.20
`

func ask(text, hints string, query Query) (string, error) {
	format, err := ParseFormat(hints)
	if err != nil {
		return "", err
	}
	read, err := Read(text, format)
	if err != nil {
		return "", err
	}
	return read.Answer(query)
}

func list(texts ...string) []string { return texts }

var monthlySums = Query{GroupBy: list("month(date)"), Compute: list("sum(amount)", "count")}

func TestFilesAsSpreadsheetsSaveThem(t *testing.T) {
	for name, text := range map[string]string{
		"plain":          "date,who,amount\n2027-02-26,A,1234.50\n2027-03-01,B,10.00\n2027-03-02,C,-20.25\n",
		"German":         "Date;Who;Amount\r\n26.02.2027;A;1.234,50\r\n01.03.2027;B;10,00\r\n02.03.2027;C;-20,25\r\n",
		"French":         "sep=;\ndate;who;amount\n26/02/2027;A;1\u202f234,50\n01/03/2027;B;10\n02/03/2027;C;−20,25\n",
		"American":       "date,who,amount\n2/26/27 9:05 PM,A,\"1,234.50\"\n3/1/27,B,10\n3/2/27,C,(20.25)",
		"Swiss, tabs":    "date\twho\tamount\n26-Feb-27\t\t1'234.50\nMar 1, 2027\tB\t10\n2 March 2027\tC\t20.25-\n",
		"old Mac":        "date,who,amount\r2027/02/26,A,1.2345E+3\r2027/3/1,B,+10\r2027/3/2,C,-20.25",
		"spaces, inches": "date, who, amount,\n2027-02-26, 5\" nails, 1234.50,\n2027-03-01T23:00:00-05:00, B, 10,\n2027-03-02, \"C, D\", -20.25,\n",
		"titles and totals": "Sales, all regions;;\nExported:;2027-03-05;\n;;\ndate;who;amount\n2027-02-26;\"two\nlines\";1234,50\nFebruary Total;;1234,50\n;;\n" +
			"date;who;amount\n2027-03-01;Total;10\n2027-03-02;C;-20,25\nTotal:;;1224,25\n\nFigures are provisional;;\n",
		"a total in any language": "date,who,amount\n2027-02-26,A,1234.50\n2027-03-01,B,10\n2027-03-02,C,-20.25\nYhteensä,,1224.25\n",
		"a total with no label":   "date,who,amount\n2027-02-26,A,1234.50\n2027-03-01,B,10\n2027-03-02,C,-20.25\n,,1224.25\n",
		"two columns":             "Account,Main\n\ndate,amount\n2027-02-26,1234.50\n2027-03-01,10\n2027-03-02,-20.25\nSum,1224.25\n",
		"an unnamed column":       ",date,amount\n0,2027-02-26,1234.50\n1,2027-03-01,10\n2,2027-03-02,-20.25\n",
	} {
		answer, err := ask(text, "", monthlySums)
		require.NoError(t, err, name)
		assert.Regexp(t, `\n2027-02,1234.50?,1\n2027-03,-10.25,2\nAll 2 groups together: sum\(.mount\) = 1224.25, count = 3`, answer, name)
	}
}

func TestWhatIsLeftOutIsSaid(t *testing.T) {
	answer, err := ask("Sales,,\nwho,qty,amount\nA,1,€5.00\nB,1,n/a\nC,1,\"(€1,000.00)\"\nTotal,3,\nBy the till,,\n", "", Query{Compute: list("sum(amount)")})
	require.NoError(t, err)
	for _, want := range list("\n-995.00 €\n", "Line 2 is the header", "Line 6 is a total", "From line 7 on", "no figure in amount are not counted in it: 1") {
		assert.Contains(t, answer, want)
	}
}

func TestARowThatOnlyLooksLikeATotalStays(t *testing.T) {
	answer, err := ask("who,amount\nA,1\nTotal Gas,2\nC,3\n", "", Query{Compute: list("sum(amount)")})
	require.NoError(t, err)
	assert.Equal(t, "sum(amount)\n6", answer)
}

func TestDoubtStopsUntilTheFormatSettlesIt(t *testing.T) {
	for _, c := range []struct{ text, stops, format, then string }{
		{"date;amount\n2027-01-05;7\n2027-01-06;1.234\n", `line 3 has "1.234" in amount, which may be 1.234 or 1234`, "decimal comma", "2027-01,1241,2"},
		{"date;amount\n2027-01-05;1,234\n", `line 2 has "1,234"`, "Decimal point", "2027-01,1234,1"},
		{"date,amount\n01/02/2027,5\n", `line 2 has "01/02/2027" in date, which may be 2027-02-01 or 2027-01-02`, "month first", "2027-01,5,1"},
		{"date,amount\n13/01/2027,1\n01/14/2027,2\n01/02/2027,5\n", `line 4 has "01/02/2027"`, "day first, decimal point", "2027-02,5,1"},
		{"date,amount,2027\n2027-01-05,5,1\n", "line 1 may be the header or a row", "header line 1", "2027-01,5,1"},
	} {
		_, err := ask(c.text, "", monthlySums)
		require.ErrorContains(t, err, c.stops)
		hint, _, _ := strings.Cut(strings.ToLower(c.format), ",")
		assert.ErrorContains(t, err, hint, "it names the fix")
		answer, err := ask(c.text, c.format, monthlySums)
		require.NoError(t, err)
		assert.Contains(t, answer, c.then)
	}

	answer, err := ask("A,5\nB,6\n", "no header", Query{Compute: list("sum(column 2)")})
	require.NoError(t, err)
	assert.Equal(t, "sum(column 2)\n11", answer)
	answer, err = ask("qty;price\n1.200;0,5\n", "", Query{Compute: list("sum(qty)")})
	require.NoError(t, err)
	assert.Equal(t, "sum(qty)\n1200\nIn qty, \"1.200\" is read as 1200.", answer, "another column shows the way")
}

func TestFaultsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		" \n": "empty",
		"date,amount\n2027-01-05,1\n2027-01-06,#DIV/0!\n":                        `line 3 has "#DIV/0!" in amount, which is not a number`,
		"date,amount\n2027-01-05,1\n2027-02-30,2\n":                              `line 3 has "2027-02-30" in date, which is not a date`,
		"date,amount\n2027-01-05,1\n2027-01-05,1\n2027-01-06,1,234.50\n":         "line 4 has 3 cells where the header has 2",
		"date,amount\n2027-01-05,$1\n2027-01-06,2 EUR\n":                         "line 3 has an amount in EUR where earlier ones are in $",
		"date,amount\n2027-01-05,1e999999999\n":                                  "not a number",
		"date,amount,note\n2027-01-05,1,\"open\n2027-01-06,2,x\n":                "line 2 has a quotation mark",
		"date,amount,note\n2027-01-04,1,5\"\n2027-01-05,1,\"o\n2027-01-06,2,x\n": "line 3 has a quotation mark",
		"day,total\n2027-01-05,1\n":                                              `there is no column "date"; the columns are day, total`,
		"a,b\n" + strings.Repeat("1,2\n", 60) + strings.Repeat(",", mostCells):   "at most 5000000 cells",
	} {
		_, err := ask(text, "", monthlySums)
		assert.ErrorContains(t, err, want)
	}
	for want, query := range map[string]Query{
		"needs a column, one of": {Where: list("North")},
		"compares numbers":       {Where: list("date > 01/02/2027")},
		"as a plain number":      {Where: list("amount = 1,234")},
		"is not count":           {Compute: list("median(amount)")},
		"to sort by":             {GroupBy: list("region"), Sort: "qty"},
		"at most 2000":           {Where: list(strings.Repeat("qty > 1 and ", 200))},
	} {
		_, err := ask(sales, "", query)
		assert.ErrorContains(t, err, want)
	}
	_, err := ask(sales, "european", Query{})
	assert.ErrorContains(t, err, `"decimal comma"`)
}

func TestConditions(t *testing.T) {
	for where, want := range map[string]int{
		"region = NORTH": 2, "region != 'north'": 2, "customer = Salt and Pepper": 1, "customer = Müller, GmbH": 1, "customer contains acm": 2,
		"region in (East, South)": 2, "amount > 0.1": 2, "amount = 0.1": 1, "qty<10": 3, "date <= 2027-03-31": 4, "date > 2027-03-31 12:00": 1,
		"date = 2027-03": 3, "date >= 2027-03-01 and date < 2027-03-03": 2, "qty = 1 or region = South and qty > 5": 2, "customer =": 0,
	} {
		answer, err := ask(sales, "", Query{Where: list(where), Compute: list("count")})
		require.NoError(t, err, where)
		assert.Equal(t, fmt.Sprintf("count\n%d\n%[1]d of 4 rows meet the conditions.", want), answer, where)
	}
}

func TestAnswers(t *testing.T) {
	for want, query := range map[string]Query{
		"4 rows. Columns:\n- Date: date, 2027-02-26 to 2027-03-31 18:30:00\n- Region: text (North, South, north)\n": {},
		"Region,sum(Amount)\nNorth,1214.25\nSouth,0.30\n":                                                           {GroupBy: list("region"), Compute: list("total of amount")},
		"Region,sum(Qty)\nSouth,12\nThese are the first 1 of 2.\nAll 2 groups together: sum(Qty) = 16":              {GroupBy: list("region"), Compute: list("SUM(qty)"), Sort: "qty desc", Limit: 1},
		"avg(Amount),min(Amount),max(Date),sum(Qty*Amount)\n303.6375,-20.25,2027-03-31 18:30:00,3684.65":            {Compute: list("average(amount), min(amount)", "max(date)", "sum(qty * amount)")},
		"week(Date),count\n2027-02-22,1\n2027-03-01,2\n2027-03-29,1\n":                                              {GroupBy: list("week")},
		"Date,Region,Customer,Qty,Amount\n2027-03-01,South,Acme,10,0.10\n2027-02-26,":                               {Sort: "-qty", Limit: 2},
	} {
		answer, err := ask(sales, "", query)
		require.NoError(t, err)
		assert.Equal(t, want, answer[:min(len(want), len(answer))])
	}
}

// TestSumsAreExactInEverySpelling holds the sums to whole cents that were added as integers.
func TestSumsAreExactInEverySpelling(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 300 {
		marks := strings.Split(pick(",|.", ".|,", " |,", "'|.", "|.", "|,"), "|")
		positive := pick("%s", "$%s", "%s €", "CHF %s", "%s Kč")
		negative := pick("-"+positive, "("+positive+")", fmt.Sprintf(positive, "-%s"))
		var file strings.Builder
		writer := csv.NewWriter(&file)
		writer.Comma, writer.UseCRLF = rune(pick(",", ";", "\t")[0]), random.IntN(2) == 0
		rows, total := [][]string{{"who", "amount"}}, 0
		for range 1 + random.IntN(8) {
			cents, shape := random.IntN(1<<(1+random.IntN(40))), positive
			units := fmt.Sprint(cents / 100)
			for at := len(units) - 3; at > 0; at -= 3 {
				units = units[:at] + marks[0] + units[at:]
			}
			if total += cents; random.IntN(4) == 0 {
				total, shape = total-2*cents, negative
			}
			rows = append(rows, []string{pick("Acme", "Smith, Jones", "a;b"), fmt.Sprintf(shape, fmt.Sprintf("%s%s%02d", units, marks[1], cents%100))})
		}
		require.NoError(t, writer.WriteAll(rows))
		answer, err := ask(file.String(), "", Query{Compute: list("sum(amount)")})
		require.NoError(t, err, file.String())
		require.Equal(t, fmt.Sprintf("%.2f", float64(total)/100), strings.Fields(answer)[1], file.String())
	}
}

func TestWrittenCellsStayText(t *testing.T) {
	written, err := Append("", "who,amount\n=1+1,-5.20\n\"@SUM(A1)\",-$3\n +cmd|x,-\n\"a;=B1\",\"-1,2+F(1)\"\n\"Well, - yes\",+1\n")
	require.NoError(t, err)
	assert.Equal(t, "who,amount\n'=1+1,-5.20\n'@SUM(A1),-$3\n'+cmd|x,-\na;'=B1,\"'-1,2+F(1)\"\n\"Well, - yes\",+1\n", written)
	answer, err := ask(written, "", Query{Where: list("who = =1+1"), Compute: list("sum(amount)")})
	require.NoError(t, err)
	assert.Contains(t, answer, "\n-5.20\n", "what was written reads back")

	written, err = Append("a;b\r\nx;=A1", "y;-1,5\n=z;2")
	require.NoError(t, err)
	assert.Equal(t, "a;b\r\nx;=A1\ny;-1,5\r\n'=z;2\r\n", written, "the person's own cells stay as they are")
	_, err = Append("a;b\nx;1\n", "y,2")
	assert.ErrorContains(t, err, "';' between its cells")
}

func FuzzAnyFileGetsAnAnswerOrAReason(f *testing.F) {
	f.Add(sales, "date > 2027-03 or qty in 1, 2", "week", "sum(qty*amount)", "-count")
	f.Add("sep=;\nTitle\na;a;\n1,5;(2);\nTotal;;3", "a != x", "a", "max(a 2)", "")
	f.Fuzz(func(t *testing.T, text, where, group, compute, sort string) {
		for _, query := range []Query{{}, {Where: list(where), Sort: sort}, {GroupBy: list(group), Compute: list(compute), Sort: sort}} {
			answer, err := ask(text, "", query)
			assert.NotEqual(t, answer == "", err == nil)
		}
		_, _ = Append(text, where)
	})
}

func BenchmarkLargestFile(b *testing.B) {
	var file strings.Builder
	file.WriteString("Date;Order;Region;Customer;Qty;Amount\r\n")
	for i := 0; file.Len() < 20<<20-100; i++ {
		fmt.Fprintf(&file, "%02d.%02d.2027;A-%d;Region %d;Customer %d;%d;%d.%03d,%02d €\r\n", 1+i%28, 1+i%12, i, i%7, i%5000, i%9, 1+i%20, i%1000, i%100)
	}
	for name, query := range map[string]Query{"describe": {}, "monthly sums": monthlySums, "top rows": {Sort: "amount desc"}} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, err := ask(file.String(), "", query)
				require.NoError(b, err)
			}
		})
	}
}
