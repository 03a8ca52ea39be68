package api

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"errand/agent/tools"
	"errand/storage"
)

type schema struct {
	Ref        string `yaml:"$ref"`
	Type       string
	AllOf      []schema `yaml:"allOf"`
	Properties map[string]schema
}

type document struct {
	Paths      map[string]map[string]yaml.Node
	Components struct {
		Schemas               map[string]schema
		Parameters, Responses map[string]yaml.Node
	}
}

func described(t *testing.T) (doc document) {
	require.NoError(t, yaml.Unmarshal(description, &doc))
	return doc
}

func (d document) resolve(s schema) schema {
	if name, ok := strings.CutPrefix(s.Ref, "#/components/schemas/"); ok {
		return d.Components.Schemas[name]
	}
	return s
}

func TestDescriptionHasEveryRoute(t *testing.T) {
	var served, documented []string
	for _, route := range (&API{}).routes() {
		served = append(served, route.method+" "+strings.ReplaceAll(route.path, "...", ""))
	}
	for path, operations := range described(t).Paths {
		for method := range operations {
			if method != "parameters" {
				documented = append(documented, strings.ToUpper(method)+" "+path)
			}
		}
	}
	assert.ElementsMatch(t, served, documented)
}

func TestDescriptionHasEveryField(t *testing.T) {
	doc := described(t)
	bodies := map[string]any{
		"Error": problem{}, "Spec": storage.Spec{}, "NewJob": newJob{}, "JobPatch": jobPatch{}, "Job": jobBody{}, "JobList": jobList{},
		"Webhook": webhookBody{}, "Proposal": proposalBody{}, "ProposalList": proposalList{},
		"Run": runBody{}, "RunList": runList{}, "ToolCall": tools.TracedCall{}, "Delivery": deliveryBody{},
		"Action": actionBody{}, "ActionList": actionList{}, "Answer": answerInput{}, "Settlement": settleInput{},
		"File": fileBody{}, "FileList": fileList{},
	}
	for name, s := range doc.Components.Schemas {
		if s.Properties == nil {
			continue
		}
		require.Contains(t, bodies, name)
		documented := map[string]string{}
		for _, part := range append(s.AllOf, s) {
			for field, property := range doc.resolve(part).Properties {
				documented[field] = doc.resolve(property).Type
			}
		}
		actual := map[string]string{}
		for field, of := range jsonFields(reflect.TypeOf(bodies[name])) {
			actual[field] = jsonType(of.Type)
		}
		if name == "Job" {
			delete(actual, "enabled") // the job file's, which only an import reads
		}
		assert.Equal(t, actual, documented, name)
		delete(bodies, name)
	}
	assert.Empty(t, slices.Collect(maps.Keys(bodies)), "these have no schema")
}

func jsonType(of reflect.Type) string {
	switch kind := of.Kind(); {
	case kind == reflect.Pointer:
		return jsonType(of.Elem())
	case of.String() == "time.Time":
		return "string"
	default:
		return map[reflect.Kind]string{reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Int64: "integer",
			reflect.Float64: "number", reflect.Slice: "array", reflect.Struct: "object"}[kind]
	}
}

func TestDescriptionRefersOnlyToWhatItHas(t *testing.T) {
	components := described(t).Components
	sections := map[string]any{"schemas": components.Schemas, "parameters": components.Parameters, "responses": components.Responses}
	references := regexp.MustCompile(`"#/components/(\w+)/(\w+)"`).FindAllStringSubmatch(string(description), -1)
	require.NotEmpty(t, references)
	for _, reference := range references {
		assert.Contains(t, sections[reference[1]], reference[2])
	}
}
