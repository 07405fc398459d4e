#include "ml/lineage/match.h"

#include "ml/lineage/assignment.h"
#include "ml/lineage/likeness.h"

/* Ids decide only if this part of the smaller version's is in both. */
constexpr double LEAST_SHARED = 0.05;

/* Of a pair's common ids, against the geometric mean of those that each group shares with the
 * other version. */
constexpr double LEAST_OVERLAP = 0.2;

/* Turns a likeness into a whole weight. */
constexpr double LIKENESS_STEPS = 1e9;

typedef struct {
    const generation *old, *young;
    team *team;
    arena *scratch;

    /* For each group and then for none: its ids that both versions have. */
    size_t *old_shared, *young_shared;
    size_t *forebears;
} matching;

static bool is_shared(const move *m)
{
    return m->from != MISSING_INTEGER && m->to != MISSING_INTEGER;
}

static bool ids_can_decide(const matching *job, move_list moves)
{
    size_t shared = 0;
    for (size_t i = 0; i < moves.count; i++)
        shared += is_shared(&moves.items[i]) ? moves.items[i].count : 0;
    return (double)shared >= LEAST_SHARED * (double)size_min(job->old->rows->rows, job->young->rows->rows);
}

static err_code match_by_ids(matching *job, move_list moves, err_info *err)
{
    for (const move *m = moves.items; m < moves.items + moves.count; m++) {
        if (is_shared(m)) {
            job->old_shared[generation_find(job->old, m->from)] += m->count;
            job->young_shared[generation_find(job->young, m->to)] += m->count;
        }
    }
    assignment problem = {.rows = job->young->count, .cols = job->old->count};
    for (const move *m = moves.items; m < moves.items + moves.count; m++) {
        size_t from = generation_find(job->old, m->from), to = generation_find(job->young, m->to);
        double typical = sqrt((double)job->old_shared[from] * (double)job->young_shared[to]);
        if (from < problem.cols && to < problem.rows && (double)m->count >= LEAST_OVERLAP * typical)
            assignment_allow(&problem, (pairing){to, from, (int64_t)m->count}, job->scratch);
    }
    return assignment_solve(&problem, job->team, job->scratch, job->forebears, err);
}

/* Among the groups that are still single, for pairs of which the ids say nothing. */
static err_code match_by_centers(const matching *job, const table *data, err_info *err)
{
    assignment problem = {.rows = job->young->count, .cols = job->old->count};
    bool *taken = arena_zeroed(job->scratch, problem.cols, sizeof *taken);
    if (!taken)
        return err_nomem(err);
    size_t matched = 0;
    for (size_t to = 0; to < problem.rows; to++) {
        if (job->forebears[to] != NOT_FOUND) {
            taken[job->forebears[to]] = true;
            matched++;
        }
    }
    const likeness *centers = nullptr;
    if (matched < size_min(problem.rows, problem.cols))
        TRY(likeness_new(job->old, job->young, data, job->team, job->scratch, &centers, err));

    for (size_t to = 0; centers && to < problem.rows; to++) {
        TRY(team_check(job->team, err));
        for (size_t from = 0; job->forebears[to] == NOT_FOUND && from < problem.cols; from++) {
            if (taken[from] || (job->old_shared[from] > 0 && job->young_shared[to] > 0))
                continue;
            int64_t weight = (int64_t)(likeness_of(centers, from, to) * LIKENESS_STEPS);
            if (weight > 0)
                assignment_allow(&problem, (pairing){to, from, weight}, job->scratch);
        }
    }
    return assignment_solve(&problem, job->team, job->scratch, job->forebears, err);
}

err_code match_groups(const ml_training *training, const generation *old, const generation *young,
                      move_list moves, size_t *forebears, err_info *err)
{
    matching job = {.old = old, .young = young, .team = training->team, .scratch = training->scratch};
    job.forebears = forebears;
    job.old_shared = arena_zeroed(job.scratch, old->count + 1, sizeof *job.old_shared);
    job.young_shared = arena_zeroed(job.scratch, young->count + 1, sizeof *job.young_shared);
    if (!job.old_shared || !job.young_shared)
        return err_nomem(err);
    if (moves.count > 0 && ids_can_decide(&job, moves))
        TRY(match_by_ids(&job, moves, err));
    return match_by_centers(&job, training->data, err);
}
