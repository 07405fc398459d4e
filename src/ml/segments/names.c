#include "ml/segments/names.h"

#include <ctype.h>

#include "base/text.h"
#include "ml/segments/wording.h"

/* How much a name says. Each starts brief, and says more for as long as another is the same. */
typedef enum { SAY_BRIEF, SAY_MORE, SAY_DEGREES, SAY_FIGURES, SAY_NUMBER } name_detail;

enum { MOST_TRAITS = 3, RECENCY = 0, FREQUENCY = 1, MONETARY = 2 };

/* Strengths of traits. */
static const double SLIGHT = 0.2, CLEAR = 0.28, STRONG = 0.55, EXTREME = 0.8;

/* The features of a rule tell different things, where the strongest traits often repeat one another. */
static const double RULE_BONUS = 0.3;

/* Column names. */

static bool starts_word(const char *name, size_t at)
{
    return at > 0 && isupper((unsigned char)name[at]) && islower((unsigned char)name[at - 1]);
}

/* CASH_ADVANCE, cashAdvance and "Cash Advance ($)" all become "cash advance". */
static void write_feature(const binned_feature *feature, buffer *out)
{
    const char *name = feature->profile->column->name;
    size_t start = out->size;
    bool is_gap = false;
    for (size_t i = 0; name[i] && !(out->size > start && strchr("([", name[i])); i++) {
        if (strchr("_-. \t\r\n", name[i])) {
            is_gap = true;
            continue;
        }
        if ((is_gap || starts_word(name, i)) && out->size > start)
            buffer_append_char(out, ' ');
        buffer_append_char(out, (char)tolower((unsigned char)name[i]));
        is_gap = false;
    }
    if (out->size == start)
        buffer_append_string(out, name);
}

/* One trait. */

static void write_level(const trait *it, buffer *out)
{
    span level = wording_level(it->feature, it->level);
    bool is_yes = text_is(level, "yes") || text_is(level, "true");
    bool is_no = text_is(level, "no") || text_is(level, "false");
    buffer_append_string(out, it->share < 0.5 ? "often " : "");
    if (is_yes || is_no)
        buffer_append_string(out, is_yes ? "with " : "without ");
    write_feature(it->feature, out);
    if (!is_yes && !is_no) {
        buffer_append_char(out, ' ');
        buffer_append(out, level.data, level.size);
    }
}

/* Whole numbers with so few values are codes, such as a channel 1 or 2, which are neither high nor low. */
static bool is_code(const binned_feature *feature)
{
    const feature_profile *profile = feature->profile;
    return profile->column->type == COLUMN_INTEGER && profile->moments.max - profile->moments.min <= 2;
}

static void write_trait(const trait *it, name_detail detail, buffer *out)
{
    const binned_feature *feature = it->feature;
    const column *c = feature->profile->column;
    bool is_high = it->lean > 0;
    if (!feature->is_ordered) {
        write_level(it, out);
        return;
    }
    if (detail >= SAY_FIGURES || is_code(feature)) {
        write_feature(feature, out);
        buffer_append_string(out, is_code(feature) ? " " : " about ");
        wording_rounded(feature, it->median, out);
        return;
    }
    bool is_age = text_is(span_of(c->name), "age");
    if (detail >= SAY_DEGREES && trait_strength(it) >= EXTREME)
        buffer_append_string(out, is_age ? "much " : "very ");
    else if (trait_strength(it) < (detail >= SAY_DEGREES ? STRONG : CLEAR))
        buffer_append_string(out, is_age ? "a little " : "fairly ");
    if (is_age) {
        buffer_append_string(out, is_high ? "older" : "younger");
        return;
    }
    if (c->type == COLUMN_DATETIME)
        buffer_append_string(out, is_high ? "recent " : "early ");
    else
        buffer_append_string(out, is_high ? "high " : "low ");
    write_feature(feature, out);
}

/* A name from any features. */

static bool rule_uses(const segment_rule *rule, size_t feature)
{
    for (size_t i = 0; i < rule->count; i++)
        for (size_t j = 0; j < rule->clauses[i].count; j++)
            if (rule->clauses[i].conditions[j].feature == feature)
                return true;
    return false;
}

/* Whether it adds nothing to those picked, as PURCHASES_TRX adds nothing to PURCHASES if both are high. */
static bool is_echo(const trait *it, const trait *const *picked, size_t count)
{
    const char *name = it->feature->profile->column->name;
    for (size_t i = 0; i < count; i++) {
        const char *other = picked[i]->feature->profile->column->name;
        size_t shared = size_min(strlen(name), strlen(other));
        const char *rest = name[shared] ? name + shared : other + shared;
        bool is_kin = strncmp(name, other, shared) == 0 && strchr("_ ", *rest);
        if (is_kin && (it->lean > 0) == (picked[i]->lean > 0))
            return true;
    }
    return false;
}

/* Picks the traits that are most worth naming, and gives their number. They come in the order of the
 * features, so that two names never differ in their order alone. */
static size_t pick_traits(const name_sources *sources, size_t segment, name_detail detail,
                          const trait *picked[MOST_TRAITS])
{
    size_t features = sources->customers->feature_count, count = 0;
    const trait *traits = sources->traits + segment * features;
    double least = detail == SAY_BRIEF ? CLEAR : SLIGHT;
    for (; count < (detail == SAY_BRIEF ? 2 : MOST_TRAITS); count++) {
        const trait *best = nullptr;
        double best_worth = 0;
        for (size_t i = 0; i < features; i++) {
            double strength = trait_strength(&traits[i]);
            double worth = strength + (count > 0 && rule_uses(&sources->rules[segment], i) ? RULE_BONUS : 0);
            if (strength >= least && worth > best_worth && !is_echo(&traits[i], picked, count)) {
                best = &traits[i];
                best_worth = worth;
            }
        }
        if (!best)
            break;
        size_t at = count;
        for (; at > 0 && picked[at - 1] > best; at--)
            picked[at] = picked[at - 1];
        picked[at] = best;
    }
    return count;
}

static void write_general_name(const name_sources *sources, size_t segment, name_detail detail, buffer *out)
{
    const trait *picked[MOST_TRAITS];
    size_t count = pick_traits(sources, segment, detail, picked);
    if (count == 0)
        buffer_append_string(out, "average on most counts");
    for (size_t i = 0; i < count; i++) {
        buffer_append_string(out, i > 0 ? ", " : "");
        write_trait(picked[i], detail, out);
    }
}

/* A name from recency, frequency and monetary value. */

static const char *recency_word(const trait *recency, name_detail detail)
{
    if (detail > SAY_BRIEF && fabs(recency->lean) >= STRONG)
        return recency->lean > 0 ? "long-lapsed" : "very recent";
    if (fabs(recency->lean) >= CLEAR)
        return recency->lean > 0 ? "lapsed" : "recent";
    return recency->lean > 0 ? "cooling" : "active";
}

static const char *buyer_words(const trait *frequency, const trait *monetary)
{
    if (monetary->lean >= STRONG)
        return monetary->lean >= EXTREME ? "top spenders" : "big spenders";
    if (frequency->median <= 1)
        return "one-time buyers";
    if (frequency->lean >= CLEAR)
        return "regulars";
    if (monetary->lean <= -CLEAR)
        return "small spenders";
    return frequency->median > frequency->overall_median ? "repeat buyers" : "occasional buyers";
}

static void write_rfm_name(const trait *traits, name_detail detail, buffer *out)
{
    const trait *recency = &traits[RECENCY], *frequency = &traits[FREQUENCY], *monetary = &traits[MONETARY];
    buffer_printf(out, "%s %s", recency_word(recency, detail), buyer_words(frequency, monetary));
    if (detail >= SAY_DEGREES) {
        buffer_append_string(out, " who spent about ");
        wording_rounded(monetary->feature, monetary->median, out);
    }
    if (detail >= SAY_FIGURES)
        buffer_printf(out, ", last seen %.0f days ago", recency->median);
}

/* Telling them apart. */

/* null when out of memory. */
static const char *make_name(const name_sources *sources, size_t segment, name_detail detail, arena *a)
{
    buffer text = {};
    if (sources->customers->segments->count == 1)
        buffer_append_string(&text, "all customers");
    else if (sources->is_rfm)
        write_rfm_name(sources->traits + segment * sources->customers->feature_count, detail, &text);
    else
        write_general_name(sources, segment, detail, &text);
    if (detail >= SAY_NUMBER)
        buffer_printf(&text, " (%zu)", segment + 1);
    char *name = text.failed ? arena_fail(a) : arena_string(a, buffer_span(&text));
    buffer_destroy(&text);
    if (name)
        name[0] = (char)toupper((unsigned char)name[0]);
    return name;
}

static bool is_shared(const char *const *names, size_t count, size_t segment)
{
    for (size_t other = 0; other < count; other++)
        if (other != segment && strcmp(names[other], names[segment]) == 0)
            return true;
    return false;
}

err_code names_find(const name_sources *sources, arena *a, const char ***out, err_info *err)
{
    size_t count = sources->customers->segments->count;
    const char **names = (const char **)arena_array(a, count, sizeof *names);
    name_detail *details = arena_zeroed(a, count, sizeof *details);
    if (!names || !details)
        return err_nomem(err);
    for (bool is_settled = false; !is_settled;) {
        for (size_t segment = 0; segment < count; segment++)
            names[segment] = make_name(sources, segment, details[segment], a);
        TRY(arena_status(a, err));
        is_settled = true;
        for (size_t segment = 0; segment < count; segment++) {
            if (details[segment] < SAY_NUMBER && is_shared(names, count, segment)) {
                details[segment]++;
                is_settled = false;
            }
        }
    }
    *out = names;
    return ERR_OK;
}
