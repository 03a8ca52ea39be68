package storage

// Installation is the one row of facts about the whole instance.
type Installation struct {
	SettingsVersion int64  // counts the changes of settings
	KeyCheck        string // sealed with the instance's key, so that another is noticed
	OwnerSignedIn   bool
	Zone            string // the last that the instance had
}

// TableName is GORM's hook.
func (Installation) TableName() string { return "installation" }

// Setting is a value that an admin saved. One that was cleared keeps its row, for its version.
type Setting struct {
	Name    string `gorm:"primaryKey"`
	Value   string // sealed if it is a secret
	SentTo  string // the address for which a secret was entered
	Version int64  // of the settings, when it last changed
}

// Installation returns that row.
func (tx *Tx) Installation() (Installation, error) { return one[Installation](tx.db) }

// SetKeyCheck stores a sealed value unless there is one.
func (tx *Tx) SetKeyCheck(sealed string) error {
	return tx.db.Exec("UPDATE installation SET key_check = ? WHERE key_check = ''", sealed).Error
}

// NoteSignIn remembers that the owner has found the web page.
func (tx *Tx) NoteSignIn(person Person) error {
	if person.Role != Owner {
		return nil
	}
	return tx.db.Exec("UPDATE installation SET owner_signed_in = TRUE").Error
}

// SwapZone stores the instance's zone, and returns the one before.
func (tx *Tx) SwapZone(zone string) (former string, err error) {
	installation, err := one[Installation](tx.locking())
	if err != nil || installation.Zone == zone {
		return zone, err
	}
	return installation.Zone, tx.db.Exec("UPDATE installation SET zone = ?", zone).Error
}

// NextSettingsVersion counts a change, and keeps others from making one until the transaction ends.
func (tx *Tx) NextSettingsVersion() (version int64, err error) {
	err = tx.db.Raw("UPDATE installation SET settings_version = settings_version + 1 RETURNING settings_version").Row().Scan(&version)
	return version, err
}

// Settings returns all stored settings.
func (tx *Tx) Settings() ([]Setting, error) { return all[Setting](tx.db) }

// SaveSetting stores a new or changed setting.
func (tx *Tx) SaveSetting(setting Setting) error { return tx.upsert(&setting) }
