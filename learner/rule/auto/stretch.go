package auto

// A shop ten times as large as the usual one also responds ten times as much to a
// promotion. So a key of a regression stretches the swings of the common model's
// prediction, by as much as has suited other keys of its size.

const (
	// sizeWindow is the number of a key's rows over which its size is averaged.
	sizeWindow = 100
	// responseWindow is the number of rows, of all keys, from which the stretch is learnt.
	responseWindow = 500
	// responsePrior is how many rows the belief in no stretch counts as.
	responsePrior = 3
)

// stretch is a key's part. For a common prediction p, the key starts from p + extra·(p − pivot).
type stretch struct {
	extra float64
	pivot float64 // the common prediction for the key's first row

	rows, meanLabel, meanCommon float64
	meanMiss                    float64 // the size of the errors that its first rows leave around those means
}

// response is the pool's part: a least-squares fit of what the common model leaves of
// a label, as swing·(a + b·excess). Swing and label are measured from the key's means.
type response struct {
	rows float64
	// The means of swing², and of swing·miss, each times excess⁰, excess¹ and so on.
	squares  [3]float64
	products [2]float64
}

// excess returns the key's size over the common model's, less 1. It fades to 0 where
// predictions swing around 0, since a ratio then means nothing.
func (r *response) excess(s *stretch) float64 {
	if r.squares[0] == 0 {
		return 0
	}
	return (s.meanLabel - s.meanCommon) * s.meanCommon / (s.meanCommon*s.meanCommon + r.squares[0])
}

// extra returns [stretch.extra] for a key. It is −1 for all keys if the swings are only noise.
func (r *response) extra(s *stretch) float64 {
	unit := r.squares[0]
	if unit == 0 || s.rows == 0 {
		return 0
	}
	ridge := responsePrior / r.rows
	aa, ab, bb := 1+ridge, r.squares[1]/unit, r.squares[2]/unit+ridge
	ay, by, determinant := r.products[0]/unit, r.products[1]/unit, aa*bb-ab*ab
	a := min(max((ay*bb-by*ab)/determinant, -1), 0)
	b := min(max((by*aa-ay*ab)/determinant, 0), 1+a)
	return max(a+b*r.excess(s), -1)
}

// learn takes in a key's label, and the common model's prediction for it.
func (r *response) learn(s *stretch, common, label float64) {
	swing, excess := common-s.meanCommon, r.excess(s)
	if s.rows > 0 {
		r.rows = min(r.rows+1, responseWindow)
		miss, term := label-s.meanLabel-swing, swing/(1+excess*excess) // or the largest key would decide
		for power := range r.squares {
			r.squares[power] += (term*swing - r.squares[power]) / r.rows
			if power < len(r.products) {
				r.products[power] += (term*miss - r.products[power]) / r.rows
			}
			term *= excess
		}
	}
	s.rows = min(s.rows+1, sizeWindow)
	s.meanLabel += (label - s.meanLabel) / s.rows
	s.meanCommon += swing / s.rows
}
