<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="shop.CartTest" time="0.001" tests="3" errors="0" skipped="1" failures="1">
  <properties>
  </properties>
  <testcase name="addsTax" classname="shop.CartTest" time="0.001">
    <failure message="expected:&lt;2&gt; but was:&lt;1&gt;" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: expected:<2> but was:<1>
	at shop.CartTest.addsTax(CartTest.java:12)
]]></failure>
    <system-out><![CDATA[rate is 20
]]></system-out>
  </testcase>
  <testcase name="ships" classname="shop.CartTest" time="0">
    <skipped/>
  </testcase>
  <testcase name="addsTaxTwice" classname="shop.CartTest" time="0"/>
</testsuite>
