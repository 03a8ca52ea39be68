package tools

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"errand/scheduler/schedule"
	"errand/storage"
)

var (
	// keeps finds a wish that a job may come back.
	keeps = regexp.MustCompile(`(?i)\b(?:don['’]?t|not|without) (?:delet|remov|cancel)|\bkeep it\b|\btemporar`)
	// forGood finds the opposite.
	forGood   = regexp.MustCompile(`(?i)\b(?:for good|permanently|forever|delete|remove|cancel|get rid)\b`)
	nextOrder = regexp.MustCompile(`(?i)\b(?:and|but|then)\b|[.;]`)
	// several finds a request that may be about jobs that it does not name.
	several = regexp.MustCompile(`(?i)\b(?:all|every(?:thing| job| one| reminder)|both|alle|alles|tous|tout|todos?)\b|všech`)
)

func (s Standing) latest() (storage.Job, bool) {
	return s.only(func(job storage.Job) bool { return job.ID == s.Latest })
}

// named finds a job by its name, or by the start of that.
func (s Standing) named(name string) (storage.Job, bool) {
	if job, ok := s.only(func(job storage.Job) bool { return strings.EqualFold(job.Name, name) }); ok {
		return job, true
	}
	return s.only(func(job storage.Job) bool {
		return name != "" && strings.HasPrefix(strings.ToLower(job.Name), strings.ToLower(name))
	})
}

func (s Standing) only(match func(storage.Job) bool) (storage.Job, bool) {
	at := slices.IndexFunc(s.Jobs, match)
	if at < 0 || slices.ContainsFunc(s.Jobs[at+1:], match) {
		return storage.Job{}, false
	}
	return s.Jobs[at], true
}

func (c *Chat) mentions(name string) bool { return hasWordOf(withoutAddresses(c.Request), name) }

// partAbout returns the part of a request for several things that names a job; else all of it.
func partAbout(request string, job storage.Job) string {
	parts := nextOrder.Split(request, -1)
	if at := slices.IndexFunc(parts, func(part string) bool { return hasWordOf(part, job.Name) }); at >= 0 {
		return parts[at]
	}
	return request
}

// hasWordOf reports whether a text has a word of a job's name, or the start of one.
func hasWordOf(text, name string) bool {
	const stem = 4
	said := wordsOf(text)
	return slices.ContainsFunc(wordsOf(name), func(word string) bool {
		return !commonWord.MatchString(word) && slices.ContainsFunc(said, func(other string) bool {
			return other == word || min(len(word), len(other)) >= stem && (strings.HasPrefix(word, other) || strings.HasPrefix(other, word))
		})
	})
}

// secondOpinion asks again about a sole wish to change a job that the request gives no sign of. A list of jobs
// tempts a model to change one, and a long one to change the wrong one, so it gets a shorter list or none.
func (c *Chat) secondOpinion(ctx context.Context, first []wish, standing Standing) ([]wish, error) {
	chosen, _ := standing.named(first[0].Job)
	narrowed := standing
	narrowed.Jobs = slices.DeleteFunc(slices.Clone(standing.Jobs), func(job storage.Job) bool { return job.ID != chosen.ID && !c.mentions(job.Name) })
	switch named := c.mentions(chosen.Name); {
	case !named && len(narrowed.Jobs) > 1 && len(narrowed.Jobs) < len(standing.Jobs):
		return c.wishes(ctx, narrowed)
	case chosen.ID == standing.Latest, !c.IsSmallTalk() && (named || !first[0].edits()):
		return first, nil
	}
	second, err := c.wishes(ctx, Standing{})
	if len(second) == 1 && (second[0].Do == wishChat && c.IsSmallTalk() || first[0].edits() && second[0].adds() && c.givesTime()) {
		return second, nil
	}
	return first, err
}

// grounded drops the changes that a model adds of its own accord: those that undo or repeat its first for a job,
// and those to a job that the request does not name, beside one that it does. The person may have meant the
// latter, so it returns a question about each such job. It also finds a follow-up's job.
func (c *Chat) grounded(wishes []wish, standing Standing) (kept []wish, questions []string) {
	namesOne := !several.MatchString(c.Request) && slices.ContainsFunc(wishes, func(w wish) bool { return w.changes() && c.mentions(w.Job) })
	latest, follows := standing.latest()
	for _, w := range wishes {
		if follows && len(wishes) == 1 && w.adds() && c.before != "" && !c.unfinished && !wantsNew.MatchString(c.Request) &&
			!shareWord(c.Request, w.Text) && shareWord(w.Text+" "+w.URL, latest.Spec.Message+" "+latest.Spec.Prompt+" "+latest.Spec.Watch) {
			w = wish{Do: wishMove, Job: latest.Name, When: w.When}
		}
		if standing.Topic != "" && w.changes() && !slices.ContainsFunc(standing.Jobs, func(job storage.Job) bool { return c.mentions(job.Name) }) {
			w.Job = latest.Name
		}
		again := slices.ContainsFunc(kept, func(first wish) bool {
			return first.Job == w.Job && first.edits() == w.edits() && (!w.edits() || first.Do == w.Do)
		})
		if !w.changes() || !again && (!namesOne || c.mentions(w.Job)) {
			kept = append(kept, w)
		} else if job, found := standing.named(w.Job); found && !again && twoParts.MatchString(c.Request) {
			questions = append(questions, fmt.Sprintf("Did you mean “%s” too? It is not changed.", job.Name))
		}
	}
	return kept, questions
}

// change plans a change to a job, with only those parts of the wish that the request gives ground for.
func (p *plan) change(c *Chat, w wish, job storage.Job) bool {
	args, words := updateArguments{ID: job.ID}, withoutAddresses(c.Request)
	if !w.alone {
		words = partAbout(words, job)
	}
	keepsIt := keeps.MatchString(c.Request) || pauses.MatchString(words)
	switch end := c.dateAfter(stopsLater); {
	case end != "" && !twoParts.MatchString(c.Request):
		args.Until = end
	case !keepsIt && (w.Do == wishDelete || w.Do == wishPause && w.Until == "" && forGood.MatchString(words)):
		p.call(cronRemove, idArgument{job.ID})
		return true
	case w.Do == wishDelete, w.Do == wishPause:
		args.Enabled = new(false)
		if _, err := schedule.ParseUntil(w.Until, c.grammar(""), false); err == nil && (shareWord(words, w.Until) || figures.MatchString(words)) {
			args.ResumeAt = w.Until
		}
	case w.Do == wishResume:
		args.Enabled = new(true)
	default:
		args.Schedule = c.plannedMove(w, job)
		if !c.reword(&args.jobFields, w, job.Spec) {
			return false
		}
		if args.Schedule+args.Message+args.Prompt+args.Watch == "" { // it has the job right, and the verb wrong
			w.Do = wishPause
			return pauses.MatchString(words) && job.State == storage.Active && p.change(c, w, job)
		}
	}
	p.call(cronUpdate, args)
	return true
}

// reword puts a wish's new text and address in the fields that a job has them in. It fails if it could lose a part of the old text.
func (c *Chat) reword(fields *jobFields, w wish, old storage.Spec) bool {
	was := old.Message + old.Prompt
	text := was
	if newWords := slices.DeleteFunc(strings.Fields(strings.ToLower(w.Text)), func(word string) bool { return strings.Contains(strings.ToLower(was), word) }); len(newWords) > 0 && w.Do == wishReword {
		text = w.Text
	}
	if w.URL != "" && namesAddress(c.Request, w.URL) {
		if addresses := Links(text); old.Watch != "" {
			fields.Watch = w.URL
		} else if len(addresses) == 1 {
			text = strings.Replace(text, addresses[0], w.URL, 1)
		}
	}
	switch {
	case text == was:
	case old.Message != "":
		fields.Message = text
	default:
		fields.Prompt = text
	}
	return (text != w.Text || utf8.RuneCountInString(was) <= longestShown) && !madeUpAddress(text, c.Request+" "+was)
}
