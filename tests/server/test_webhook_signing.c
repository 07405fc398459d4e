#include "server/app/webhooks/signing.h"
#include "support/suite.h"

/* The expected value is from Python's hmac module. */
START_TEST(a_signature_matches_another_implementation)
{
    char signature[WEBHOOK_SIGNATURE_SIZE];
    assert_ok(webhook_sign("whsec_4OHi4+Tl5ufo6err7O3u7/Dx8vP09fb3+Pn6+/z9/v8=", "abc", 1700000000,
                           span_of("{\"type\":\"job.failed\"}"), signature, &test_error));
    ck_assert_str_eq(signature, "v1,GTCxLHVGGIwz9J0eZ/lkMmdzzCz8F3cHv5gsvNTtxms=");
}
END_TEST

START_TEST(secrets_are_new_and_fit_to_sign_with)
{
    char first[WEBHOOK_SECRET_SIZE], second[WEBHOOK_SECRET_SIZE], signature[WEBHOOK_SIGNATURE_SIZE];
    webhook_secret_new(first);
    webhook_secret_new(second);
    ck_assert_str_ne(first, second);
    ck_assert_uint_eq(strlen(first), WEBHOOK_SECRET_SIZE - 1);
    assert_ok(webhook_sign(first, "abc", 0, span_of(""), signature, &test_error));
}
END_TEST

START_TEST(a_damaged_secret_signs_nothing)
{
    char signature[WEBHOOK_SIGNATURE_SIZE];
    assert_fails(webhook_sign("AAAA", "abc", 0, span_of(""), signature, &test_error), ERR_CORRUPT, "secret");
    assert_fails(webhook_sign("whsec_!", "abc", 0, span_of(""), signature, &test_error), ERR_CORRUPT,
                 "secret");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_signature_matches_another_implementation);
    tcase_add_test(tests, secrets_are_new_and_fit_to_sign_with);
    tcase_add_test(tests, a_damaged_secret_signs_nothing);
}
