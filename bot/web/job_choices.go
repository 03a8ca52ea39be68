package web

import (
	"errors"
	"slices"

	"errand/agent/models"
	"errand/scheduler"
)

// otherRoom is the choice of destination that shows a field for typing one.
const otherRoom = "other"

// offerChoices fills in the choices that depend on who is asking, and drops the empty fields that
// are of no use to them. The scheduler checks what is chosen.
func (r *Request) offerChoices(form *jobForm) error {
	if err := r.offerPlaces(form); err != nil {
		return err
	}
	if err := r.offerMeans(form); err != nil {
		return err
	}
	noConnections, noBridges := len(form.Field("connections").Choices) == 0, len(form.Field("bridge").Choices) == 1
	useless := map[string]bool{
		"scope": !r.Caller.Admin(), "check": !r.Caller.Admin() && noBridges, "bridge": noBridges,
		"assistant": len(form.Field("assistant").Choices) == 1, "connections": noConnections, "mode": noConnections, "grants": noConnections,
	}
	form.Fields = slices.DeleteFunc(form.Fields, func(field *Field) bool { return useless[field.Name] && field.Value == "" && field.Error == "" })
	for _, field := range form.Fields {
		if field.Kind == SelectField || field.Kind == ChecksField {
			field.offerOwnValue()
		}
	}
	return nil
}

// offerOwnValue keeps a value that is no longer on offer from being dropped in silence.
func (f *Field) offerOwnValue() {
	for _, value := range f.Values() {
		if !slices.ContainsFunc(f.Choices, func(choice Choice) bool { return choice.Value == value }) {
			f.offer(value, value)
		}
	}
}

func (f *Field) offer(value, label string) { f.Choices = append(f.Choices, Choice{value, label}) }

func (r *Request) offerPlaces(form *jobForm) error {
	conversations, destinations, err := r.Jobs.Places(r.Context(), r.Caller)
	if err != nil {
		return err
	}
	room, home := form.Field("notifyChannelId"), form.Job.Home
	room.Choices = []Choice{{"", "Direct chat on " + scheduler.PlatformName(home)}}
	for _, place := range destinations {
		if place.ID != home {
			room.offer(place.ID, place.Name)
		}
	}
	if r.Platforms.CanMake(home) == nil {
		room.offer(scheduler.NewRoom, "A new channel of its own")
	}
	room.offer(otherRoom, "Another group or channel…")
	for _, conversation := range conversations {
		title, err := r.conversationTitle(conversation.ID)
		if err != nil {
			return err
		}
		form.Field("conversationSessionId").offer(conversation.ID, title)
	}
	return nil
}

func (r *Request) offerMeans(form *jobForm) error {
	me := r.Caller.Person
	assistants, assistantsErr := r.Tx.AssistantsFor(me.ID)
	for _, assistant := range assistants {
		if assistant.UsableBy(me.ID) && assistant.Name != scheduler.DefaultAssistant {
			form.Field("assistant").offer(assistant.Name, assistant.Name)
		}
	}
	connections, connectionsErr := r.Tx.ConnectionsFor(me)
	for _, connection := range connections {
		form.Field("connections").offer(connection.Name, connection.Name)
	}
	bridges, bridgesErr := r.Tx.Bridges()
	for _, bridge := range bridges {
		if bridge.UsableBy(me) {
			form.Field("bridge").offer(bridge.Name, bridge.Name)
			for _, check := range bridge.Checks {
				form.Field("check").offer(check, "on "+bridge.Name)
			}
		}
	}
	listed, err := r.Tx.ListedModels()
	for _, model := range listed {
		form.Field("model").offer(models.FullName(model.Provider, model.Name), "")
	}
	return errors.Join(assistantsErr, connectionsErr, bridgesErr, err)
}
