package models_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/llm/llmtest"
	"errand/agent/models"
)

func TestTabKeepsOneReservationUntilTheNextRequestOrItsSettling(t *testing.T) {
	f := newFixture(t, nil)
	f.always(llmtest.Say("No."))
	payer := models.Payer{PersonID: 1, TurnID: 1, Tab: new(models.Tab)}
	answer, err := f.askOn(f.Models, payer, "")
	require.NoError(t, err)
	cost, reserved := int64(answer.Usage.Total()), f.budget(1).InFlight
	assert.Greater(t, reserved.Tokens, cost)
	assert.Zero(t, f.budget(1).Spent)

	require.NoError(t, f.ask(payer))
	assert.Equal(t, reserved, f.budget(1).InFlight)
	assert.Equal(t, cost, f.budget(1).Spent.Tokens)

	payer.Tab.Settle()
	payer.Tab.Settle()
	assert.Zero(t, f.budget(1).InFlight)
	assert.Equal(t, 2*cost, f.budget(1).Spent.Tokens)
	assert.Empty(t, f.holds())
}
