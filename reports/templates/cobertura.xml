<?xml version="1.0" encoding="UTF-8"?>
{%- macro rates_of(rates) -%}
line-rate="{{ rates.of_lines() }}" branch-rate="{{ rates.of_branches() }}" complexity="0"
{%- endmacro %}
<coverage {{ rates_of(rates) }} lines-covered="{{ rates.lines.ran }}" lines-valid="{{ rates.lines.all }}" branches-covered="{{ rates.branches.ran }}" branches-valid="{{ rates.branches.all }}" version="kernlit {{ env!("CARGO_PKG_VERSION") }}" timestamp="{{ timestamp }}">
  <sources>
    <source>.</source>
  </sources>
  <packages>
    {%- for package in packages %}
    <package name="{{ package.name }}" {{ rates_of(package.rates) }}>
      <classes>
        {%- for class in package.classes %}
        <class name="{{ class.path }}" filename="{{ class.path }}" {{ rates_of(class.rates) }}>
          <methods/>
          <lines>
            {%- for line in class.lines %}
            {%- if line.branches.all == 0 %}
            <line number="{{ line.number }}" hits="{{ line.hits }}" branch="false"/>
            {%- else %}
            <line number="{{ line.number }}" hits="{{ line.hits }}" branch="true" condition-coverage="{{ line.branches.ran * 100 / line.branches.all }}% ({{ line.branches.ran }}/{{ line.branches.all }})"/>
            {%- endif %}
            {%- endfor %}
          </lines>
        </class>
        {%- endfor %}
      </classes>
    </package>
    {%- endfor %}
  </packages>
</coverage>
