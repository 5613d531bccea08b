<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE module PUBLIC "-//Checkstyle//DTD Checkstyle Configuration 1.3//EN"
  "https://checkstyle.org/dtds/configuration_1_3.dtd">
<!-- Names, documentation and likely bugs. Layout is the formatter's job. -->
<module name="Checker">
  <module name="SuppressWarningsFilter"/>
  <module name="SuppressionSingleFilter">
    <property name="checks" value="MissingJavadoc"/>
    <property name="files" value="/(src/test|tests/java|tests/conformance|examples/java|benchmarks/java|benchmarks/epoch)/"/>
  </module>
  <module name="TreeWalker">
    <module name="SuppressWarningsHolder"/>

    <module name="ConstantName"/>
    <module name="LocalVariableName"/>
    <module name="MemberName"/>
    <module name="MethodName"/>
    <module name="ParameterName"/>
    <module name="TypeName"/>

    <module name="InvalidJavadocPosition"/>
    <module name="MissingJavadocMethod"/>
    <module name="MissingJavadocType"/>

    <module name="AvoidStarImport"/>
    <module name="CovariantEquals"/>
    <module name="EmptyCatchBlock"/>
    <module name="EmptyStatement"/>
    <module name="EqualsHashCode"/>
    <module name="FallThrough"/>
    <module name="ModifierOrder"/>
    <module name="NeedBraces"/>
    <module name="NoFinalizer"/>
    <module name="SimplifyBooleanExpression"/>
    <module name="StringLiteralEquality"/>
    <module name="UnusedImports"/>
    <module name="UnusedLocalVariable"/>
  </module>
</module>
