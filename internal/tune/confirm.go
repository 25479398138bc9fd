package tune

import (
	"cmp"
	"context"
	"slices"
)

// confirm measures every statement under a set and checks the answers of its rewrites. It makes the set the best
// one if it is better, or in any case.
func (s *search) confirm(ctx context.Context, indexes []*index, anyway bool) error {
	var probed []*form
	for {
		c := s.newChoice(nil, indexes)
		r := &result{
			indexes: indexes, trials: map[*statement]*trial{}, score: c.score(),
			considered: map[*index]bool{}, answers: map[*statement]string{},
		}
		var unknown []*form
		for _, st := range s.statements {
			if r.trials[st] = c.outcomes[st.number].trial; !slices.Contains(probed, r.trials[st].form) {
				unknown = append(unknown, r.trials[st].form)
			}
		}
		if len(unknown) > 0 {
			if err := s.probe(ctx, indexes, unknown, true); err != nil {
				return err
			}
			probed = append(probed, unknown...)
			continue
		}
		if !anyway && r.score >= s.best.score {
			return nil
		}
		if sound, err := s.checkRewrites(ctx, r); err != nil {
			return err
		} else if sound {
			if s.best != nil {
				r.considered = s.best.considered
			}
			s.best = r
			return nil
		}
	}
}

// checkRewrites rejects each of a result's rewrites that gives another answer, and reports whether none does.
func (s *search) checkRewrites(ctx context.Context, r *result) (sound bool, err error) {
	sound = true
	for _, st := range s.statements {
		f := r.trials[st].form
		if !f.isRewrite() || f.compared {
			continue
		}
		s.show("comparing the answers of " + st.label())
		original := slices.MinFunc(st.forms[0].trials, func(a, b *trial) int { return cmp.Compare(a.work, b.work) })
		answer, same := s.compare(ctx, original, r.trials[st], r.indexes)
		switch f.compared, f.answer = true, answer; {
		case s.lost(ctx) != nil:
			return false, s.lost(ctx)
		case !same:
			sound, f.rejected = false, "it does not give the same answer: "+answer
		case answer == "" && !f.planned:
			sound, f.rejected = false, "its answer could not be compared: raise --timeout or --budget"
		}
	}
	return sound, nil
}

// compareAnswers checks the statements whose plans have changed, though their text has not.
func (s *search) compareAnswers(ctx context.Context) {
	for _, st := range s.statements {
		if t := s.best.trials[st]; t != st.baseline && !t.form.isRewrite() && !st.baseline.timedOut &&
			ctx.Err() == nil {
			s.show("comparing answers")
			s.best.answers[st], _ = s.compare(ctx, st.baseline, t, s.best.indexes)
		}
	}
}
