package storage

// Provider is a server of models that an admin added beside the default one.
type Provider struct {
	Name      string `gorm:"primaryKey"`
	URL       string // empty once it has been removed
	API       string
	Reasoning string
	Key       string // sealed
}

// ListedModel is what an admin has entered about a model. Prices are per million tokens.
type ListedModel struct {
	Provider    string `gorm:"primaryKey"` // empty for the default provider
	Name        string `gorm:"primaryKey"`
	ContextSize int    // zero if it was left out
	InputPrice  float64
	CachedPrice float64
	OutputPrice float64
}

// Provider returns a provider by name, also a removed one.
func (tx *Tx) Provider(name string) (Provider, error) {
	return one[Provider](tx.db.Where("name = ?", name))
}

// Providers returns the providers that have not been removed, by name.
func (tx *Tx) Providers() ([]Provider, error) {
	return all[Provider](tx.db.Where("url <> ''").Order("name"))
}

// SaveProvider stores a new or changed provider.
func (tx *Tx) SaveProvider(provider Provider) error { return tx.upsert(&provider) }

// RemoveProvider forgets all of a provider but its name. That stays taken, or the jobs that still
// use it would send their prompts to the default provider.
func (tx *Tx) RemoveProvider(name string) error {
	if err := tx.db.Where("provider = ?", name).Delete(&ListedModel{}).Error; err != nil {
		return err
	}
	return tx.upsert(&Provider{Name: name})
}

// ListedModel returns what was entered about a model, or the zero value.
func (tx *Tx) ListedModel(provider, name string) (ListedModel, error) {
	return orZero[ListedModel](tx.db.Where("provider = ? AND name = ?", provider, name))
}

// ListedModels returns all that were entered, by provider and name.
func (tx *Tx) ListedModels() ([]ListedModel, error) {
	return all[ListedModel](tx.db.Order("provider, name"))
}

// SaveListedModel stores a new or changed model.
func (tx *Tx) SaveListedModel(model ListedModel) error { return tx.upsert(&model) }

// RemoveListedModel forgets a model's context size and prices.
func (tx *Tx) RemoveListedModel(provider, name string) error {
	return tx.db.Where("provider = ? AND name = ?", provider, name).Delete(&ListedModel{}).Error
}
