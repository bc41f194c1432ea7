from tests.support.site import config_map


def test_what_yaml_takes_for_a_line_break_reaches_the_cluster_as_it_is(site):
    data = {f"k{n}": f"a  {sign}  b" for n, sign in enumerate("\u2028\u2029\x85\x7f\x9b\ufeff")}
    site.deploy(config_map("c", **data))
    assert site.get("ConfigMap", "c")["data"] == data
    site.plan(code=0)
