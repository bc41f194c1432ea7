from tests.support.charts import KEPT_PASSWORD, password, write_chart


def test_a_random_password_of_helm_charts_is_not_overwritten_unasked(site, tools_on_path):
    site.repo.write("kustomization.yaml", {"helmCharts": [{"name": "shop"}]})
    write_chart(site.repo, KEPT_PASSWORD, folder="charts/shop")
    site.sync()
    first = password(site)
    assert "would overwrite password" in site.sync(code=1).text
    assert password(site) == first
