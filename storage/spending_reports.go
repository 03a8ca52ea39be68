package storage

const sumOfCharges = `coalesce(sum(input), 0) AS input, coalesce(sum(cached), 0) AS cached, coalesce(sum(output), 0) AS output, coalesce(sum(cost), 0) AS cost`

const sumOfTotals = sumOfCharges + `, coalesce(sum(requests), 0) AS requests, coalesce(sum(avoided), 0) AS avoided`

// RunCharge sums a run's settled requests.
func (tx *Tx) RunCharge(runID int64) (Charge, error) {
	return orZero[Charge](tx.db.Table("requests").Select(sumOfCharges).Where("run_id = ? AND lost_at IS NULL", runID))
}

// JobTotal sums all that a job has ever used.
func (tx *Tx) JobTotal(jobID string) (Total, error) {
	return orZero[Total](tx.db.Select(sumOfTotals).Where("job_id = ?", jobID))
}

// TotalsByDay returns the totals of those of the days that have one, for a person or for Everyone.
func (tx *Tx) TotalsByDay(days []Day, personID int64) ([]Total, error) {
	return all[Total](tx.db.Where("period IN ? AND person_id = ?", days, personID).Order("period"))
}

// TotalsByPerson returns a month's totals for one person or for each, the largest first.
func (tx *Tx) TotalsByPerson(month string, personID int64, byCost bool) ([]Total, error) {
	sums := ofPerson(tx.db.Table("totals").Select("person_id, "+sumOfTotals).Where("period = ?", month), personID).Group("person_id")
	return all[Total](tx.db.Table("(?) AS sums", sums).Where(used).Order(largestFirst(byCost)))
}

// TotalsByJob returns a month's largest totals, of one person or of Everyone.
func (tx *Tx) TotalsByJob(month string, personID int64, byCost bool, limit int) ([]Total, error) {
	return all[Total](ofPerson(tx.db.Where("period = ?", month), personID).Where(used).Order(largestFirst(byCost)).Limit(limit))
}

const used = "requests + avoided > 0"

func largestFirst(byCost bool) string {
	if byCost {
		return "cost DESC, input + output DESC"
	}
	return "input + output DESC, avoided DESC"
}

// NamesOf returns the people with these ids, with nothing but their names.
func (tx *Tx) NamesOf(ids []int64) ([]Person, error) {
	return all[Person](tx.db.Select("id", "name").Where("id IN ?", ids))
}
