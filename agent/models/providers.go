package models

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"errand/agent/llm"
	"errand/scheduler"
	"errand/storage"
)

// The changes in this file are an admin's: make them inside scheduler.Service.Administer.

const (
	longestSetting = 2000
	longestModel   = 200
	leastContext   = 2048
	mostContext    = 100_000_000
	highestPrice   = 100_000
)

var (
	providerName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,39}$`)
	effortName   = regexp.MustCompile(`^[a-z]{0,20}$`)
)

// ProviderDraft is a provider as an admin typed it.
type ProviderDraft struct {
	Name, URL, API, Reasoning string
	Key                       string // empty keeps the stored one
	DropKey                   bool
	New                       bool // no provider may have the name yet
}

// SaveProvider adds or changes a provider. A stored key never follows a changed URL.
func (m *Models) SaveProvider(tx *storage.Tx, adminID int64, draft ProviderDraft) error {
	tidy := func(text string) string { return strings.ToLower(strings.TrimSpace(text)) }
	provider := storage.Provider{Name: tidy(draft.Name), API: tidy(draft.API), Reasoning: tidy(draft.Reasoning),
		URL: strings.TrimSuffix(strings.TrimRight(strings.TrimSpace(draft.URL), "/"), "/chat/completions")}
	key := strings.TrimSpace(draft.Key)
	if err := vetProvider(provider, key); err != nil {
		return err
	}
	stored, err := tx.Provider(provider.Name)
	switch {
	case err != nil && !errors.Is(err, storage.ErrNotFound):
		return err
	case draft.New && stored.URL != "":
		return scheduler.Refuse("name", "There is a provider of that name already.")
	case key != "":
		provider.Key = m.Secrets.Seal(key)
	case draft.DropKey:
	case stored.Key != "" && stored.URL != provider.URL:
		return scheduler.Refuse("key", "The URL has changed, so enter the key again, or choose to send none.")
	default:
		provider.Key = stored.Key
	}
	if err := tx.SaveProvider(provider); err != nil {
		return err
	}
	return tx.Audit(storage.AuditEntry{PersonID: adminID, Action: "provider saved", Detail: provider.Name + " at " + provider.URL})
}

func vetProvider(provider storage.Provider, key string) error {
	address, err := url.Parse(provider.URL)
	switch {
	case !providerName.MatchString(provider.Name):
		return scheduler.Refuse("name", "Use up to 40 letters, digits, dots and dashes, such as local.")
	case err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" || len(provider.URL) > longestSetting:
		return scheduler.Refuse("url", "That is not an address such as http://localhost:11434/v1.")
	case address.User != nil || address.RawQuery != "" || address.Fragment != "":
		return scheduler.Refuse("url", "The URL cannot hold a user, a password or a query. A key goes in its own field.")
	case !slices.Contains([]llm.API{"", llm.ChatCompletions, llm.Responses}, llm.API(provider.API)):
		return scheduler.Refuse("api", "The API is chat or responses.")
	case !effortName.MatchString(provider.Reasoning):
		return scheduler.Refuse("reasoning", "The effort is one word, such as none, low or high.")
	case len(key) > longestSetting || strings.ContainsFunc(key, unicode.IsControl):
		return scheduler.Refuse("key", "A key is one line of up to %d characters.", longestSetting)
	}
	return nil
}

// RemoveProvider forgets a provider with its key and models. Jobs that still name it fail and say so.
func RemoveProvider(tx *storage.Tx, adminID int64, name string) error {
	if _, err := tx.Provider(name); err != nil {
		return err
	}
	if err := tx.RemoveProvider(name); err != nil {
		return err
	}
	return tx.Audit(storage.AuditEntry{PersonID: adminID, Action: "provider removed", Detail: name})
}

// ListModel stores a model's context size and prices.
func ListModel(tx *storage.Tx, adminID int64, model storage.ListedModel) error {
	model.Name = strings.TrimSpace(model.Name)
	if model.Name == "" || len(model.Name) > longestModel || strings.ContainsFunc(model.Name, unicode.IsControl) {
		return scheduler.Refuse("name", "Give the model's name as its provider writes it, in up to %d characters.", longestModel)
	}
	if size := model.ContextSize; size != 0 && (size < leastContext || size > mostContext) {
		return scheduler.Refuse("context", "A context holds between 2,048 and 100,000,000 tokens.")
	}
	for i, price := range []float64{model.InputPrice, model.CachedPrice, model.OutputPrice} {
		if valid := price >= 0 && price <= highestPrice; !valid {
			return scheduler.Refuse([]string{"input", "cached", "output"}[i], "A price is between 0 and 100,000.")
		}
	}
	if model.CachedPrice > model.InputPrice { // a reservation takes the input's price for the worst case
		return scheduler.Refuse("cached", "Cached input cannot cost more than other input.")
	}
	if model.Provider != "" {
		if provider, err := tx.Provider(model.Provider); err != nil {
			return err
		} else if provider.URL == "" {
			return storage.ErrNotFound
		}
	}
	if err := tx.SaveListedModel(model); err != nil {
		return err
	}
	return tx.Audit(storage.AuditEntry{PersonID: adminID, Action: "model saved",
		Detail: fmt.Sprintf("%s at %g, %g cached, %g for output", FullName(model.Provider, model.Name), model.InputPrice, model.CachedPrice, model.OutputPrice)})
}

// UnlistModel forgets a model's context size and prices.
func UnlistModel(tx *storage.Tx, adminID int64, provider, name string) error {
	if err := tx.RemoveListedModel(provider, name); err != nil {
		return err
	}
	return tx.Audit(storage.AuditEntry{PersonID: adminID, Action: "model removed", Detail: FullName(provider, name)})
}

// ReleaseHold gives one of today's holds back to its budgets.
func (m *Models) ReleaseHold(tx *storage.Tx, adminID, requestID int64) error {
	hold, err := tx.Hold(m.Today(), requestID)
	if errors.Is(err, storage.ErrNotFound) {
		return scheduler.Refuse("", "That hold has been released, or has lapsed.")
	} else if err != nil {
		return err
	}
	if released, err := tx.Settle(storage.Settlement{Request: hold}); err != nil || released == 0 {
		return err
	}
	return tx.Audit(storage.AuditEntry{PersonID: adminID, Action: "hold released", JobID: hold.JobID, Detail: fmt.Sprintf("%d tokens", hold.Amount().Tokens)})
}
