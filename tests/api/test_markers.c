/* Map markers over HTTP. */
#include "support/service.h"

static reply index_places(service *s, const char *rows, const char *fields)
{
    upload(s, "d", rows);
    return call(s, "POST /v1/jobs?wait=60",
                quoted(textf("{'model':'m','dataset':'d','algorithm':'map'%s}", fields)));
}

static json_t *markers(service *s, const char *path)
{
    return value_at(get(s, textf("/v1/models/m/%s", path)), "features");
}

static size_t counted(service *s, const char *path)
{
    size_t index, count = 0;
    json_t *features = markers(s, path), *marker;
    json_array_foreach (features, index, marker) {
        const json_t *size = json_object_get(value_at(marker, "properties"), "point_count");
        count += size ? json_integer_value(size) : 1;
    }
    return count;
}

START_TEST(edges_poles_and_gaps_lose_no_point)
{
    service *s = serve();
    expect(200,
           index_places(s, "Latitude,lng\n10,179.6\n10,-179.6\n10,180\n90,0\n-90,0\n0,0\n5,350\n,5\n999,0\n",
                        ""));
    assert_has(get(s, "/v1/models/m"),
               "{'metrics':{'points':7}, 'warnings':['Skipped 1 rows with no position.',"
               "'Skipped 1 rows with an impossible position, such as row 9.']}");
    for (int zoom = -1; zoom < 25; zoom += 4) {
        ck_assert_uint_eq(counted(s, textf("markers?bbox=-180,-90,180,90&zoom=%d.5", zoom)), 7);
        ck_assert_uint_eq(counted(s, textf("markers?bbox=-700,-99,500,99&zoom=%d", zoom)), 7);
    }
    ck_assert_uint_eq(counted(s, "markers?bbox=175,0,-175,20&zoom=9"), 3);
    ck_assert_uint_eq(counted(s, "markers?bbox=175,0,185,20&zoom=9"), 3);
    ck_assert_uint_eq(counted(s, "markers?bbox=-11,4,-9,6&zoom=9"), 1);
    size_t in_tiles = 0;
    for (int tile = 0; tile < 16; tile++)
        in_tiles += counted(s, textf("tiles/2/%d/%d", tile % 4, tile / 4));
    ck_assert_uint_eq(in_tiles, 7);
}

START_TEST(a_cluster_leads_to_its_points_in_its_own_version_alone)
{
    service *s = serve();
    const char *rows = "id,lat,lon,cluster,secret\n007,50,8,a,x\n8,50,8.01,b,x\n9,-30,100,c,x\n";
    expect(200, index_places(s, rows, ",'keep':['cluster']"));
    const json_t *found = markers(s, "markers?bbox=0,0,20,60&zoom=3");
    assert_has(found, "[{'type':'Feature','geometry':{'type':'Point','coordinates':[8.005,50]},"
                      "'properties':{'cluster':true,'point_count':2,'expansion_zoom':12}}]");
    ck_assert_uint_eq(json_array_size(markers(s, "markers?bbox=0,0,20,60&zoom=12")), 2);
    ck_assert_str_eq(json_text(test_arena, value_at(markers(s, "tiles/1/1/1"), "0.properties")),
                     quoted("{'id':'9','cluster_input':'c'}"));

    const char *leaves = textf("markers/%.0f/leaves?sort=lon", number_at(found, "0.properties.cluster_id"));
    expect(200, call(s, "POST /v1/models/m/retrain?wait=60", nullptr));
    service_stop(s);
    service_start(s);
    assert_has(get(s, textf("/v1/models/m@1/%s", leaves)),
               "{'total':2,'rows':[{'id':'007','lon':8},{'id':'8'}]}");
    assert_problem(call(s, textf("GET /v1/models/m/%s", leaves), nullptr), 404, "version");
}

START_TEST(a_crowd_on_one_spot_stays_one_marker)
{
    service *s = serve();
    buffer rows = {};
    buffer_append_string(&rows, "lat,lon\n");
    for (size_t i = 0; i < 12345; i++)
        buffer_append_string(&rows, "1,2\n");
    expect(200, index_places(s, text_of_buffer(&rows), ""));
    assert_has(markers(s, "markers?zoom=20"),
               "[{'properties':{'point_count':12345,'point_count_abbreviated':'12k'}}]");
}

START_TEST(mistakes_are_named)
{
    service *s = serve();
    assert_problem(index_places(s, "a,b\n1,2\n", ""), 422, "latitude");
    assert_problem(index_places(s, "lat,lon\n-122,37\n-118,34\n-74,41\n", ""), 422, "swapped");
    expect(200, index_places(s, "lat,lon\n1,2\n", ""));
    ck_assert_uint_eq(counted(s, "tiles/0/0/0"), 1);
    assert_problem(call(s, "GET /v1/models/m/markers", nullptr), 422, "zoom");
    assert_problem(call(s, "GET /v1/models/m/markers?zoom=1&bbox=1,2,3", nullptr), 422, "west,south");
    assert_problem(call(s, "GET /v1/models/m/tiles/1/2/0", nullptr), 404, "tile");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, edges_poles_and_gaps_lose_no_point);
    tcase_add_test(tests, a_cluster_leads_to_its_points_in_its_own_version_alone);
    tcase_add_test(tests, a_crowd_on_one_spot_stays_one_marker);
    tcase_add_test(tests, mistakes_are_named);
}
