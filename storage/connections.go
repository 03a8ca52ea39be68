package storage

import (
	"encoding/json"
	"slices"
	"time"
)

// Connection is an MCP server that an admin added. It has one of Command, URL and Bridge.
type Connection struct {
	ID       int64
	Name     string // lower-case letters, digits and hyphens; it never changes
	Command  string // a shell command that speaks MCP on its standard streams
	URL      string // a streamable HTTP endpoint
	Bridge   string // the bridge that offers Server
	BridgeID int64  // so that another machine that takes a revoked bridge's name gets no calls
	Server   string
	Secrets  string           // sealed: the command's variables, or the URL's headers
	Timeout  time.Duration    // for one call
	Tools    []ConnectionTool `gorm:"serializer:json"`
	Everyone bool             // granted to all members, not only to listed people
	// ListedAt is when the server last told its tools.
	ListedAt  time.Time
	CreatedAt time.Time
}

// ConnectionTool is a tool as its server described it when an admin last looked.
type ConnectionTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
	// Read is an admin's mark. A tool without it is a write.
	Read bool `json:"read"`
	// ReadHint is the server's own claim, which is shown to admins and decides nothing.
	ReadHint bool `json:"readHint"`
}

// Tool returns the connection's tool with a name.
func (c Connection) Tool(name string) (ConnectionTool, bool) {
	if i := slices.IndexFunc(c.Tools, func(tool ConnectionTool) bool { return tool.Name == name }); i >= 0 {
		return c.Tools[i], true
	}
	return ConnectionTool{}, false
}

type connectionGrant struct{ ConnectionID, PersonID int64 }

// Connection returns a connection by name, whoever may use it.
func (tx *Tx) Connection(name string) (Connection, error) {
	storable(&name)
	return one[Connection](tx.db.Where("name = ?", name))
}

// LockConnection also keeps others from changing it until the transaction ends.
func (tx *Tx) LockConnection(name string) (Connection, error) {
	storable(&name)
	return one[Connection](tx.locking().Where("name = ?", name))
}

// ConnectionsFor returns the connections that a person may use, by name: all for an admin, and for a member the granted ones.
func (tx *Tx) ConnectionsFor(person Person) ([]Connection, error) {
	query := tx.db.Order("name")
	switch {
	case !person.Role.AtLeast(Member):
		return nil, nil
	case !person.Role.AtLeast(Admin):
		query = query.Where("everyone OR id IN (SELECT connection_id FROM connection_grants WHERE person_id = ?)", person.ID)
	}
	return all[Connection](query)
}

// AddConnection stores a new connection unless its name is taken, and reports which.
func (tx *Tx) AddConnection(connection *Connection) (bool, error) { return tx.insertNew(connection) }

// SaveConnection stores a changed connection.
func (tx *Tx) SaveConnection(connection *Connection) error { return tx.db.Save(connection).Error }

// RemoveConnection deletes a connection with its secrets and grants.
func (tx *Tx) RemoveConnection(id int64) error { return tx.db.Delete(&Connection{ID: id}).Error }

// Grantees returns the ids of the people to whom a connection is granted one by one.
func (tx *Tx) Grantees(connectionID int64) ([]int64, error) {
	return all[int64](tx.db.Model(&connectionGrant{}).Distinct("person_id").Where("connection_id = ?", connectionID).Order("person_id"))
}

// SetGrantees replaces that list.
func (tx *Tx) SetGrantees(connectionID int64, people []int64) error {
	if err := tx.db.Where("connection_id = ?", connectionID).Delete(&connectionGrant{}).Error; err != nil {
		return err
	}
	var grants []connectionGrant
	for _, id := range people {
		grants = append(grants, connectionGrant{connectionID, id})
	}
	return tx.db.CreateInBatches(grants, batchSize).Error
}
