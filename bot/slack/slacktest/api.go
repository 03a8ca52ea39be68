package slacktest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Fault is a way for a call to go wrong. Set one field.
type Fault struct {
	Code       string        // answer "ok": false with this error
	RetryAfter time.Duration // answer 429 with this wait, in whole seconds
	Status     int           // answer with this status; with 200 the body is {}
	LoseAnswer bool          // do the work, then drop the connection
}

// Fail has fault decide, for each later call, whether it goes wrong. A response URL's method is
// "response_url". fault may block, and may be called concurrently. Fail(nil) ends the faults.
func (s *Server) Fail(fault func(method string) *Fault) {
	s.mu.Lock()
	defer s.unlock()
	s.fault = fault
}

// call holds the arguments of every method that the stand-in knows.
type call struct {
	Token        string          `json:"token"`
	Channel      string          `json:"channel"`
	User         string          `json:"user"`
	Users        string          `json:"users"`
	UserID       string          `json:"user_id"`
	Name         string          `json:"name"`
	Cursor       string          `json:"cursor"`
	Text         string          `json:"text"`
	TS           string          `json:"ts"`
	Thread       string          `json:"thread_ts"`
	Trigger      string          `json:"trigger_id"`
	ResponseType string          `json:"response_type"`
	ChannelID    string          `json:"channel_id"`
	File         string          `json:"file"`
	Files        string          `json:"files"`
	Filename     string          `json:"filename"`
	Length       string          `json:"length"`
	Private      bool            `json:"is_private"`
	UnfurlLinks  *bool           `json:"unfurl_links"`
	UnfurlMedia  *bool           `json:"unfurl_media"`
	Replace      *bool           `json:"replace_original"`
	Blocks       json.RawMessage `json:"blocks"`
	View         view            `json:"view"`
}

// answer holds the results of every method that the stand-in knows.
type answer struct {
	OK        bool           `json:"ok"`
	Error     string         `json:"error,omitempty"`
	URL       string         `json:"url,omitempty"`
	Team      string         `json:"team,omitempty"`
	TeamID    string         `json:"team_id,omitempty"`
	UserID    string         `json:"user_id,omitempty"`
	User      any            `json:"user,omitempty"`    // a name or a wireUser
	Channel   any            `json:"channel,omitempty"` // an id or a wireChannel
	Channels  []wireChannel  `json:"channels,omitempty"`
	TS        string         `json:"ts,omitempty"`
	MessageTS string         `json:"message_ts,omitempty"`
	Message   *messageStamps `json:"message,omitempty"`
	File      *wireFile      `json:"file,omitempty"`
	Files     []wireFile     `json:"files,omitempty"`
	FileID    string         `json:"file_id,omitempty"`
	UploadURL string         `json:"upload_url,omitempty"`
	Metadata  struct {
		Cursor string `json:"next_cursor"`
	} `json:"response_metadata,omitzero"`
}

type messageStamps struct {
	TS     string `json:"ts"`
	Thread string `json:"thread_ts,omitempty"`
}

func refuse(code string) answer { return answer{Error: code} }

func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request) {
	method := r.PathValue("method")
	s.serve(w, r, method, http.StatusOK, func(c call) answer {
		token := cmp.Or(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), c.Token)
		switch {
		case token == "":
			return refuse("not_authed")
		case token != BotToken && token != AppToken:
			return refuse("invalid_auth")
		case (token == AppToken) != (method == "apps.connections.open"):
			return refuse("not_allowed_token_type")
		}
		return s.run(method, c)
	})
}

func (s *Server) serveResponseURL(w http.ResponseWriter, r *http.Request) {
	s.serve(w, r, "response_url", http.StatusNotFound, func(c call) answer {
		return s.respond(r.PathValue("ticket"), c)
	})
}

func (s *Server) run(method string, c call) answer {
	switch method {
	case "auth.test":
		return answer{Team: "Test Workspace", TeamID: Team, User: "errand", UserID: BotUser}
	case "apps.connections.open":
		return answer{URL: "ws" + strings.TrimPrefix(s.url, "http") + "/socket"}
	case "users.info":
		return s.userInfo(c)
	case "users.conversations":
		return s.listChannels(c)
	case "conversations.open":
		return s.openDirectChat(c)
	case "conversations.info":
		return s.channelInfo(c)
	case "conversations.create":
		return s.createChannel(c)
	case "conversations.invite":
		return s.invite(c)
	case "conversations.archive":
		return s.archiveChannel(c)
	case "chat.postMessage":
		return s.post(c)
	case "chat.postEphemeral":
		return s.postEphemeral(c)
	case "chat.update":
		return s.update(c)
	case "files.info":
		return s.fileInfo(c)
	case "files.getUploadURLExternal":
		return s.beginUpload(c)
	case "files.completeUploadExternal":
		return s.completeUpload(c)
	case "views.open":
		return s.openModal(c)
	case "views.publish":
		return s.publishHome(c)
	}
	return refuse("unknown_method")
}

// serve answers one call, with refusedStatus if it is refused, unless a fault gets in first.
func (s *Server) serve(w http.ResponseWriter, r *http.Request, method string, refusedStatus int, run func(call) answer) {
	c, err := readCall(r)
	if err != nil {
		run = func(call) answer { return refuse("invalid_arguments") }
	}
	var result answer
	switch fault := s.faultFor(method); {
	case fault.RetryAfter > 0:
		w.Header().Set("Retry-After", strconv.Itoa(int(fault.RetryAfter.Seconds())))
		writeJSON(w, http.StatusTooManyRequests, refuse("ratelimited"))
		return
	case fault.Status != 0:
		writeJSON(w, fault.Status, struct{}{})
		return
	case fault.Code != "":
		result = refuse(fault.Code)
	default:
		s.mu.Lock()
		if result = run(c); result.Error != "" {
			s.rejected = append(s.rejected, method+": "+result.Error)
		}
		s.unlock()
		if fault.LoseAnswer {
			panic(http.ErrAbortHandler)
		}
	}
	if result.OK = result.Error == ""; result.OK {
		writeJSON(w, http.StatusOK, result)
	} else {
		writeJSON(w, refusedStatus, result)
	}
}

func (s *Server) faultFor(method string) Fault {
	s.mu.Lock()
	s.calls = append(s.calls, method)
	decide := s.fault
	s.unlock()
	if decide != nil {
		if fault := decide(method); fault != nil {
			return *fault
		}
	}
	return Fault{}
}

func readCall(r *http.Request) (c call, err error) {
	if strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") && r.ContentLength != 0 {
		err = json.NewDecoder(r.Body).Decode(&c)
		return c, err
	}
	flag := func(name string) *bool {
		if !r.Form.Has(name) {
			return nil
		}
		return new(r.Form.Get(name) == "true")
	}
	err = r.ParseForm()
	get := r.Form.Get
	return call{
		Token: get("token"), Channel: get("channel"), User: get("user"), Users: get("users"),
		Name: get("name"), Cursor: get("cursor"), Private: get("is_private") == "true",
		Text: get("text"), TS: get("ts"), Thread: get("thread_ts"), Blocks: []byte(get("blocks")),
		ChannelID: get("channel_id"), File: get("file"), Files: get("files"), Filename: get("filename"), Length: get("length"),
		UnfurlLinks: flag("unfurl_links"), UnfurlMedia: flag("unfurl_media"),
	}, err
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(encode(body))
}

// encode marshals one of the stand-in's own payloads, which cannot fail.
func encode(payload any) []byte {
	data, err := json.Marshal(payload)
	if err != nil {
		panic(err)
	}
	return data
}
