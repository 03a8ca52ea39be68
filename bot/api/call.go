package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"errand/scheduler"
	"errand/storage"
)

// The sizes of a page.
const (
	usualPage   = 50
	largestPage = 200
)

// call is one request with a good token.
type call struct {
	Options
	*http.Request
	writer http.ResponseWriter
	caller scheduler.Caller
	tx     *storage.Tx // for reading
}

func (c *call) authenticate() (err error) {
	scheme, token, _ := strings.Cut(c.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return scheduler.ErrUnknownToken
	}
	c.caller, err = c.Jobs.TokenCaller(c.Context(), token)
	return err
}

func (c *call) answer(status int, body any) error {
	c.writer.Header().Set("Content-Type", "application/json")
	c.writer.WriteHeader(status)
	_ = json.NewEncoder(c.writer).Encode(body) // a client that has left needs no answer
	return nil
}

// problem is an error as the API writes it.
type problem struct {
	Status  int    `json:"-"`
	Message string `json:"error"`
	Field   string `json:"field,omitempty"`
}

func (p *problem) Error() string { return p.Message }

func badInput(field, format string, args ...any) error {
	return &problem{Status: http.StatusBadRequest, Field: field, Message: fmt.Sprintf(format, args...)}
}

func (c *call) fail(err error) {
	p, known := errors.AsType[*problem](err)
	refusal, refused := errors.AsType[*scheduler.Refusal](err)
	limit, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case known:
	case refused:
		p = &problem{Status: statusOf(refusal), Message: refusal.Reason, Field: refusal.Field}
	case tooLarge:
		p = &problem{Status: http.StatusRequestEntityTooLarge, Message: fmt.Sprintf("The limit on this body is %d KB.", limit.Limit>>10)}
	case c.Context().Err() != nil:
		return
	default:
		c.Logger.Error("an API call failed", "route", c.Pattern, "error", err)
		p = &problem{Status: http.StatusInternalServerError, Message: "The fault is on Errand's side, and its log has the cause."}
	}
	if p.Status == http.StatusUnauthorized {
		c.writer.Header().Set("WWW-Authenticate", "Bearer")
	}
	_ = c.answer(p.Status, p)
}

func statusOf(refusal *scheduler.Refusal) int {
	switch {
	case refusal == scheduler.ErrUnknownToken:
		return http.StatusUnauthorized
	case refusal == scheduler.ErrAdminsOnly:
		return http.StatusForbidden
	case refusal == scheduler.ErrNoSuchJob:
		return http.StatusNotFound
	case refusal.Field == "" || refusal.Field == "id":
		return http.StatusConflict
	}
	return http.StatusUnprocessableEntity
}

// decode reads the body into a struct, and returns the names of the fields that it held.
func (c *call) decode(into any) (given []string, err error) {
	body, err := io.ReadAll(c.Body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, err
	} else if err != nil || !utf8.Valid(body) {
		return nil, badInput("", "The body must be whole, and in UTF-8.")
	}
	body = bytes.TrimPrefix(body, []byte("\ufeff"))
	var fields map[string]json.RawMessage
	err = json.Unmarshal(body, &fields)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, badInput("", "The body is not valid JSON: %s, at byte %d.", syntax, syntax.Offset)
	} else if fields == nil {
		return nil, badInput("", "The body must be a JSON object.")
	}
	known := jsonFields(reflect.TypeOf(into).Elem())
	for name, value := range fields {
		field, ok := known[name]
		if !ok {
			return nil, badInput(scheduler.Shorten(name, 50), "That is not a field that can be set here. See %s/openapi.yaml.", Prefix)
		}
		decoder := json.NewDecoder(bytes.NewReader(value))
		decoder.DisallowUnknownFields()
		if decoder.Decode(reflect.ValueOf(into).Elem().FieldByIndex(field.Index).Addr().Interface()) != nil {
			return nil, badInput(name, "It must be %s.", kindInWords(field.Type))
		}
		given = append(given, name)
	}
	return given, nil
}

// jsonFields returns a struct's fields, with those of embedded ones, by their names in JSON.
func jsonFields(of reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(of) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			fields[name] = field
		}
	}
	return fields
}

func kindInWords(of reflect.Type) string {
	if of.Kind() == reflect.Pointer {
		of = of.Elem()
	}
	words := map[reflect.Kind]string{reflect.Bool: "true or false", reflect.Int: "a whole number", reflect.String: "text in quotes"}
	return cmp.Or(words[of.Kind()], "a list of the form that "+Prefix+"/openapi.yaml gives")
}

// id reads the number in the path. What is no number gives zero, which names nothing.
func (c *call) id() int64 {
	id, _ := strconv.ParseInt(c.PathValue("id"), 10, 64)
	return id
}

// query reads a parameter, less what no database can hold.
func (c *call) query(name string) string {
	return strings.TrimSpace(strings.ReplaceAll(strings.ToValidUTF8(c.URL.Query().Get(name), ""), "\x00", ""))
}

// choice reads a parameter that is absent or one of a few values.
func choice[T ~string](c *call, name string, values ...T) (T, error) {
	value := T(strings.ToLower(c.query(name)))
	if value != "" && !slices.Contains(values, value) {
		return "", badInput(name, "It must be one of %v.", values)
	}
	return value, nil
}

func (c *call) pageSize() (int, error) {
	size, err := strconv.Atoi(cmp.Or(c.query("limit"), strconv.Itoa(usualPage)))
	if err != nil || size < 1 || size > largestPage {
		return 0, badInput("limit", "It must be a whole number from 1 to %d.", largestPage)
	}
	return size, nil
}

var errCursor = badInput("after", "It must be the next of an earlier page.")

// cut takes rows that were fetched with a limit of size+1, and returns a page and the cursor of the next.
func cut[T any](rows []T, size int, cursor func(T) string) ([]T, string) {
	if len(rows) <= size {
		return rows, ""
	}
	return rows[:size], cursor(rows[size-1])
}
