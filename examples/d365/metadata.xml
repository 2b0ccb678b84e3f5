<?xml version="1.0" encoding="utf-8"?>
<!-- Made up for this example, in the manner of Finance and Operations. -->
<edmx:Edmx Version="4.0" xmlns:edmx="http://docs.oasis-open.org/odata/ns/edmx">
  <edmx:DataServices>
    <Schema Namespace="Microsoft.Dynamics.DataEntities" xmlns="http://docs.oasis-open.org/odata/ns/edm">
      <EnumType Name="SalesStatus">
        <Member Name="Backorder"/><Member Name="Invoiced"/><Member Name="Canceled"/>
      </EnumType>
      <EntityType Name="CustomerV3">
        <Key><PropertyRef Name="dataAreaId"/><PropertyRef Name="CustomerAccount"/></Key>
        <Property Name="dataAreaId" Type="Edm.String" Nullable="false"/>
        <Property Name="CustomerAccount" Type="Edm.String" Nullable="false"/>
        <Property Name="OrganizationName" Type="Edm.String"/>
        <Property Name="CreditLimit" Type="Edm.Decimal" Nullable="false"/>
        <Property Name="ModifiedDateTime" Type="Edm.DateTimeOffset" Nullable="false"/>
      </EntityType>
      <EntityType Name="SalesOrderHeaderV2">
        <Key><PropertyRef Name="dataAreaId"/><PropertyRef Name="SalesOrderNumber"/></Key>
        <Property Name="dataAreaId" Type="Edm.String" Nullable="false"/>
        <Property Name="SalesOrderNumber" Type="Edm.String" Nullable="false"/>
        <Property Name="SalesOrderStatus" Type="Microsoft.Dynamics.DataEntities.SalesStatus"/>
        <Property Name="SourceRecId" Type="Edm.Int64" Nullable="false"/>
        <Property Name="ModifiedDateTime" Type="Edm.DateTimeOffset" Nullable="false"/>
      </EntityType>
      <EntityType Name="LegalEntity">
        <Key><PropertyRef Name="LegalEntityId"/></Key>
        <Property Name="LegalEntityId" Type="Edm.String" Nullable="false"/>
        <Property Name="Name" Type="Edm.String"/>
      </EntityType>
      <EntityContainer Name="Resources">
        <EntitySet Name="CustomersV3" EntityType="Microsoft.Dynamics.DataEntities.CustomerV3"/>
        <EntitySet Name="SalesOrderHeadersV2" EntityType="Microsoft.Dynamics.DataEntities.SalesOrderHeaderV2"/>
        <EntitySet Name="LegalEntities" EntityType="Microsoft.Dynamics.DataEntities.LegalEntity"/>
      </EntityContainer>
    </Schema>
  </edmx:DataServices>
</edmx:Edmx>
