package jobfile

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// clawJob is a job of OpenClaw, or of PicoClaw or nanobot, whose formats descend from it.
type clawJob struct {
	Name     string `json:"name"`
	Enabled  *bool  `json:"enabled"`
	Schedule struct {
		Kind     string  `json:"kind"`
		At       string  `json:"at"`
		AtMs     int64   `json:"atMs"`
		EveryMs  float64 `json:"everyMs"`
		AnchorMs int64   `json:"anchorMs"`
		Expr     string  `json:"expr"`
		Zone     string  `json:"tz"`
	} `json:"schedule"`
	ActiveHours *struct {
		Start string `json:"start"`
		End   string `json:"end"`
		Zone  string `json:"timezone"`
	} `json:"activeHours"`
	Trigger struct {
		Script string `json:"script"`
	} `json:"trigger"`
	Payload *struct {
		Kind    string `json:"kind"`
		Text    string `json:"text"`
		Message string `json:"message"`
		Command string `json:"command"`
		Model   string `json:"model"`
		Deliver bool   `json:"deliver"`
		Channel string `json:"channel"`
		To      chatID `json:"to"`

		// nanobot keeps the chat in which a job was made.
		OriginChannel  string `json:"originChannel"`
		OriginChatID   chatID `json:"originChatId"`
		OriginMetadata struct {
			Topic chatID `json:"message_thread_id"`
		} `json:"originMetadata"`
	} `json:"payload"`
	Delivery *struct {
		Mode     string `json:"mode"`
		Channel  string `json:"channel"`
		To       chatID `json:"to"`
		ThreadID chatID `json:"threadId"`
	} `json:"delivery"`
	State struct {
		NextRunAtMs int64 `json:"nextRunAtMs"`
	} `json:"state"`
}

func (j clawJob) translate(t *translation) error {
	if j.Payload == nil {
		return missing("payload")
	}
	t.begin(j.Name, j.Enabled)
	j.content(t)
	j.destination(t)
	return cmp.Or(j.schedule(t), j.hours(t))
}

func (j clawJob) schedule(t *translation) error {
	s := j.Schedule
	t.Timezone = s.Zone
	switch s.Kind {
	case "at":
		if s.AtMs != 0 {
			s.At = time.UnixMilli(s.AtMs).UTC().Format(time.RFC3339)
		} else if _, err := time.Parse("2006-01-02T15:04:05", s.At); err == nil && s.Zone == "" {
			s.At += "Z" // as OpenClaw reads it
		}
		return t.once(s.At, "schedule.at")
	case "every":
		if beat := cmp.Or(j.State.NextRunAtMs, s.AnchorMs); beat != 0 {
			t.NextRun = time.UnixMilli(beat)
		}
		return t.every(s.EveryMs, "schedule.everyMs")
	case "cron":
		return t.cron(s.Expr)
	}
	return t.otherSchedule(s.Kind)
}

// hours turns a window whose end is not part of it into the whole hours that it touches.
func (j clawJob) hours(t *translation) error {
	window := j.ActiveHours
	if window == nil {
		return nil
	}
	start, startErr := time.Parse("15:04", window.Start)
	end, endErr := time.Parse("15:04", strings.Replace(window.End, "24:00", "00:00", 1))
	if startErr != nil || endErr != nil {
		return wrong("activeHours", "Its start and end are written as 09:00.")
	}
	t.Hours = fmt.Sprintf("%d-%d", start.Hour(), end.Add(-time.Minute).Hour())
	if start.Minute() != 0 || end.Minute() != 0 {
		t.note("Its active hours were widened to whole hours.")
	}
	switch zone := window.Zone; {
	case zone == "" || zone == "user" || zone == "local" || zone == t.Timezone:
	case t.Timezone == "":
		t.Timezone = zone
	default:
		t.Pause(fmt.Sprintf("Its active hours were in %.40q, and here they are in the zone of its schedule.", zone))
	}
	return nil
}

func (j clawJob) content(t *translation) {
	p := j.Payload
	switch {
	case p.Kind == "systemEvent":
		t.Message = p.Text
	case p.Kind != "agentTurn" && p.Kind != "agent_turn" && p.Kind != "":
		t.LeftOut = fmt.Sprintf("Errand cannot run a payload of the kind %.40q.", p.Kind)
	case p.Command != "":
		t.Check = p.Command
		t.Pause("It runs a shell command, which became a check. Read it before you resume the job.")
	case p.Deliver && p.Kind != "agentTurn": // in OpenClaw, it is the model's answer that is delivered
		t.Message = p.Message
	default:
		t.Prompt = p.Message
	}
	t.dropModel(p.Model)
	if j.Trigger.Script != "" {
		t.Pause("A script decided when it ran, and here it would run every time.")
	}
}

func (j clawJob) destination(t *translation) {
	switch p, d := j.Payload, j.Delivery; {
	case d == nil && p.OriginChatID != "":
		t.reportTo(p.OriginChannel, string(p.OriginChatID), string(p.OriginMetadata.Topic))
	case d == nil:
		t.reportTo(p.Channel, string(p.To), "")
	case d.Mode == "webhook":
		t.Pause("It reported to a webhook, and here it would report to its owner.")
	case d.Mode != "none":
		t.reportTo(d.Channel, string(d.To), string(d.ThreadID))
	case p.Kind != "systemEvent":
		t.reportsNowhere()
	}
}
